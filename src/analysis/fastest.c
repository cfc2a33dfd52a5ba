#include "analysis/fastest.h"

#include "base/str.h"

im_ratio im_relative_time(const im_case *record)
{
    return record->comparison.made ? record->comparison.estimate : (im_ratio){1, 1, 1};
}

bool im_is_surely_faster(const im_case *record, const im_case *other, const im_group *group)
{
    im_ratio ours = im_relative_time(record);
    im_ratio theirs = im_relative_time(other);
    return ours.ratio * (1 + group->threshold) < theirs.ratio && ours.high < theirs.low;
}

/* `faulted` has the names of the cases with a check that did not pass. */
static const im_case *fastest_but(const im_case *excluded, const im_group *group,
                                  const json_t *faulted)
{
    const im_case *best = NULL;
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *each = &group->cases[i];
        if (each != excluded && each->status == IM_STATUS_OK
            && !json_object_get(faulted, each->name)
            && (!best || im_relative_time(each).ratio < im_relative_time(best).ratio)) {
            best = each;
        }
    }
    return best;
}

json_t *im_fastest_within(const im_result *result, const json_t *checks)
{
    json_t *faulted = json_object();
    json_t *found = json_array();
    bool open = false;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *name = im_json_text(check, "case", NULL);
        if (!im_str_equal(im_json_text(check, "outcome", NULL), "passed")) {
            json_object_set_new(faulted, name, json_true());
            open |= !name;
        }
    }
    /* A check of no case is one that could not be made, and leaves every case in doubt. */
    for (size_t i = 0; !open && i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        const im_case *best = fastest_but(NULL, group, faulted);
        const im_case *next = best ? fastest_but(best, group, faulted) : NULL;
        bool close = next && !im_is_surely_faster(best, next, group);
        if (group->relation == IM_RIVALS && group->case_count > 1) {
            json_array_append_new(found,
                                  json_pack("{sI so so}", "group", (json_int_t)i, "case",
                                            im_json_from_text(best ? best->name : NULL), "close",
                                            im_json_from_text(close ? next->name : NULL)));
        }
    }
    json_decref(faulted);
    return found;
}
