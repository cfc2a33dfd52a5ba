#include "result/sources.h"

#include "base/str.h"

#include <string.h>

bool im_result_next_part(const im_result *result, size_t *next, im_result *part)
{
    const json_t *sources = json_object_get(result->details, "sources");
    size_t first = *next;
    if (!sources) {
        *part = *result;
        return (*next)++ == 0;
    }
    if (first >= result->group_count) {
        return false;
    }
    size_t index = result->groups[first]->source;
    while (*next < result->group_count && result->groups[*next]->source == index) {
        ++*next;
    }
    json_t *source = json_array_get(sources, index);
    *part = (im_result){.system = json_object_get(source, "system"),
                        .command = json_object_get(source, "command"),
                        .details = source,
                        .interrupted = im_json_flag(source, "interrupted"),
                        .groups = result->groups + first,
                        .group_count = *next - first};
    return true;
}

const char *im_result_part_file(const im_result *part)
{
    return im_json_text(part->details, "file", NULL);
}

char *im_result_own_name(const im_result *part, const im_case *record)
{
    const char *file = im_result_part_file(part);
    char *added = im_str_format(" (%s)", file ? file : "");
    size_t cut = file && im_str_ends(record->name, added) ? strlen(added) : 0;
    free(added);
    return im_str_copy_n(record->name, strlen(record->name) - cut);
}

json_t *im_result_names(const im_result *result)
{
    json_t *names = json_object();
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        json_object_set_new(names, at.record->name, json_true());
    }
    return names;
}

/* `names` leads from each case's former name to its present one. */
static void rename_checks(const json_t *source, const json_t *names)
{
    const json_t *checks = json_object_get(json_object_get(source, "gate"), "checks");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        json_t *name = json_object_get(names, im_json_text(check, "case", NULL));
        if (name) {
            json_object_set(check, "case", name);
        }
    }
}

static void add_part(im_result *merged, const im_result *part, const char *file, json_t *taken)
{
    json_t *sources = im_json_child_array(merged->details, "sources");
    json_t *source =
        json_pack("{so sO? sO? sb}", "file", im_json_from_text(file), "command", part->command,
                  "system", part->system, "interrupted", part->interrupted);
    json_object_update(source, part->details);
    json_object_del(source, "sources");
    json_t *names = json_object();
    for (size_t i = 0; i < part->group_count; i++) {
        im_group *group = part->groups[i];
        group->source = json_array_size(sources);
        for (size_t j = 0; j < group->case_count; j++) {
            char *former = im_str_copy(group->cases[j].name);
            im_case_take_name(&group->cases[j], file, taken);
            im_json_set_text(names, former, group->cases[j].name);
            free(former);
        }
        *IM_PUSH(merged->groups, merged->group_count) = group;
    }
    rename_checks(source, names);
    json_decref(names);
    json_array_append_new(sources, source);
}

void im_result_merge(im_result *merged, im_result *other, const char *file, json_t *taken)
{
    if (!merged->details) {
        *merged = (im_result){.system = json_incref(other->system), .details = json_object()};
    }
    im_result part = {0};
    for (size_t next = 0; im_result_next_part(other, &next, &part);) {
        add_part(merged, &part, file, taken);
    }
    merged->interrupted |= other->interrupted;
    other->group_count = 0;
}
