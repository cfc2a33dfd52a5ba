#include "analysis/changes.h"

#include "analysis/analysis.h"
#include "analysis/apart.h"
#include "base/str.h"
#include "result/sources.h"

#include <math.h>

/* A change of the machine beyond this factor is worth a warning. */
static const double NOTABLE_FACTOR = 1.05;
/* And so is a change of this much in other programs' share of the cores. */
static const double NOTABLE_LOAD = 0.1;

enum {
    AMPLE_REPEATS = 4
};

typedef struct {
    im_case *record;
    const json_t *system;
    const im_group *group;
    bool paired;
} entry;

typedef struct {
    entry *entries;
    size_t count;
} side;

static side side_of(const im_result *result)
{
    side found = {0};
    im_result part = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &part);) {
        for (size_t i = 0; i < part.group_count; i++) {
            for (size_t j = 0; j < part.groups[i]->case_count; j++) {
                *IM_PUSH(found.entries, found.count) =
                    (entry){&part.groups[i]->cases[j], part.system, part.groups[i], false};
            }
        }
    }
    return found;
}

static char *name_key(const im_case *record)
{
    return im_str_format("%s %s", record->kind, record->name);
}

static char *id_key(const im_case *record)
{
    return im_str_copy(record->id);
}

static char *settings_key(const im_case *record)
{
    char *params = json_dumps(record->params, JSON_COMPACT | JSON_SORT_KEYS);
    char *key = im_str_format("%s %s", record->kind, params);
    free(params);
    return key;
}

/* From each key to the index of its unpaired case, or to -1 if several cases have it. */
static json_t *index_by(const side *cases, char *(*key_of)(const im_case *))
{
    json_t *index = json_object();
    for (size_t i = 0; i < cases->count; i++) {
        if (cases->entries[i].paired) {
            continue;
        }
        char *key = key_of(cases->entries[i].record);
        im_json_set_int(index, key, json_object_get(index, key) ? -1 : (int64_t)i);
        free(key);
    }
    return index;
}

static bool same(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

static void add_shown(im_buffer *out, const json_t *value)
{
    char *dumped = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    im_buffer_puts(out, json_is_string(value) ? json_string_value(value)
                        : dumped              ? dumped
                                              : "unset");
    free(dumped);
}

/* Adds "KEY was A and is B" if they differ. */
static void add_change(im_buffer *out, const char *key, const json_t *old, const json_t *new)
{
    if (!same(json_object_get(old, key), json_object_get(new, key))) {
        im_buffer_separate(out, ", ");
        im_buffer_printf(out, "%s was ", key);
        add_shown(out, json_object_get(old, key));
        im_buffer_puts(out, " and is ");
        add_shown(out, json_object_get(new, key));
    }
}

void im_describe_changes(im_buffer *out, const json_t *old, const json_t *new)
{
    json_t *keys = json_object();
    json_object_update(keys, (json_t *)old);
    json_object_update(keys, (json_t *)new);
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        add_change(out, json_object_iter_key(at), old, new);
    }
    json_decref(keys);
}

static bool check_system(const entry *old, const entry *new, im_case *record)
{
    static const char *const hardware[] = {"cpu", "architecture", "simd", "gpus"};
    static const char *const others[] = {"usable_cores", "os", "governor", "on_battery"};
    im_buffer changes = {0};
    for (size_t i = 0; i < IM_COUNT(hardware); i++) {
        add_change(&changes, hardware[i], old->system, new->system);
    }
    bool same_hardware = changes.size == 0;
    for (size_t i = 0; i < IM_COUNT(others); i++) {
        add_change(&changes, others[i], old->system, new->system);
    }
    if (changes.size) {
        im_case_warn(record, "system_differs", "%s%s; measure both in one run", changes.data,
                     same_hardware ? "" : ", so only a change beyond 2x can be told");
    }
    im_buffer_free(&changes);
    return same_hardware;
}

static bool same_shapes(const json_t *old, const json_t *new)
{
    bool alike = json_array_size(old) == json_array_size(new);
    for (size_t i = 0; alike && i < json_array_size(old); i++) {
        alike = same(json_object_get(json_array_get(old, i), "shape"),
                     json_object_get(json_array_get(new, i), "shape"));
    }
    return alike;
}

static void check_settings(const im_case *old, im_case *new, const im_group *was,
                           const im_group *is)
{
    im_buffer changes = {0};
    im_describe_changes(&changes, old->params, new->params);
    im_describe_changes(&changes, json_object_get(old->details, "runtime"),
                        json_object_get(new->details, "runtime"));
    if (!same_shapes(json_object_get(old->details, "inputs"),
                     json_object_get(new->details, "inputs"))) {
        im_buffer_separate(&changes, ", ");
        im_buffer_puts(&changes, "the inputs have other shapes");
    }
    add_change(&changes, "arrivals", was->details, is->details);
    add_change(&changes, "limits", was->details, is->details);
    if (was->interval_ns != is->interval_ns) {
        im_buffer_separate(&changes, ", ");
        im_buffer_puts(&changes, "--interval differs");
    }
    if (changes.size) {
        im_case_warn(new, "settings_differ", "%s; repeat the old command, unless that was meant",
                     changes.data);
    }
    im_buffer_free(&changes);
}

static void check_machine(im_group *group)
{
    im_case *record = &group->cases[1];
    im_machine_change change = im_machine_change_of(record, group->cases, group);
    json_t *apart = json_object_get(group->details, "apart");
    im_json_set_number(apart, "yardstick_ratio", change.speed);
    im_json_set_number(apart, "waiting_ratio", change.waiting);
    im_json_set_number(apart, "other_load_change", change.load);
    if (fabs(log(change.waiting)) > log(NOTABLE_FACTOR)) {
        im_case_warn(record, "machine_changed",
                     "the %s run waited %.0f%% longer for a core than the other, and the interval "
                     "allows for that; close other programs, or measure both in one run",
                     change.waiting > 1 ? "new" : "old",
                     100 * (fmax(change.waiting, 1 / change.waiting) - 1));
    } else if (fabs(change.load) > NOTABLE_LOAD) {
        im_case_warn(record, "machine_changed",
                     "other programs took %.0f%% more of the machine during the %s run, and the "
                     "interval allows for that; close them, or measure both in one run",
                     100 * fabs(change.load), change.load > 0 ? "new" : "old");
    } else if (fabs(log(change.speed)) > log(NOTABLE_FACTOR)) {
        im_case_warn(record, "machine_changed",
                     "the machine was %.0f%% slower during the %s run, and the interval allows for "
                     "that; measure both in one run",
                     100 * (fmax(change.speed, 1 / change.speed) - 1),
                     change.speed > 1 ? "new" : "old");
    }
}

/* A model that is slow to load gets few repeats in a lone case's budget. More would not help a
 * figure that is not compared by its repeats. */
static void check_repeats(im_case *record, const im_case *reference)
{
    size_t repeats = record->comparison.repeat_count;
    if (record->comparison.verdict == IM_INCONCLUSIVE && repeats && repeats < AMPLE_REPEATS) {
        im_case_warn(record, "noise",
                     "the old run has %zu repeat%s and the new one %zu, too few for a narrow "
                     "interval; measure them again with --repeats 8",
                     reference->repeat_count, reference->repeat_count == 1 ? "" : "s",
                     record->repeat_count);
    }
}

/* Of all outputs, a result keeps only a hash of a tokenizer's ids. */
static im_agreement agreement_of(const im_case *old, const im_case *new)
{
    const char *before = im_json_text(old->details, "ids_sha256", NULL);
    const char *after = im_json_text(new->details, "ids_sha256", NULL);
    bool agree = im_str_equal(before, after);
    return (im_agreement){before && after, agree, agree ? 0 : NAN, .cosine = agree ? 1 : NAN};
}

static void move_case(im_group *group, entry *from, const char *age, json_t *taken)
{
    im_case *record = IM_PUSH(group->cases, group->case_count);
    *record = *from->record;
    *from->record = (im_case){0};
    from->paired = true;
    json_object_set_new(taken, record->name, json_true());
    im_case_take_name(record, age, taken);
    record->outputs = (im_agreement){0};
    for (size_t i = 0; i < record->figure_count; i++) {
        record->figures[i].change = (im_comparison){0};
    }
    json_array_clear(record->warnings);
}

static im_group *pair(entry *old, entry *new, double threshold, json_t *taken)
{
    bool renamed = !im_str_equal(old->record->name, new->record->name);
    char *label = im_str_format("%s%s%s", old->record->name, renamed ? " → " : "",
                                renamed ? new->record->name : "");
    im_group *group = im_group_create(label);
    free(label);
    json_t *axes = im_axes_to_json(&new->group->axes);
    im_axes_add_all(&group->axes, axes);
    json_decref(axes);
    group->threshold = threshold;
    group->level = 0.95;
    group->interval_ns = fmax(old->group->interval_ns, new->group->interval_ns);
    move_case(group, old, "old", taken);
    move_case(group, new, "new", taken);
    group->relation = IM_APART;
    group->same_hardware = check_system(old, new, &group->cases[1]);
    json_object_set_new(group->details, "apart",
                        json_pack("{sb}", "same_hardware", group->same_hardware));
    check_settings(&group->cases[0], &group->cases[1], old->group, new->group);
    im_analyse_group(group);
    if (group->cases[1].comparison.made) {
        group->cases[1].outputs = agreement_of(&group->cases[0], &group->cases[1]);
        check_machine(group);
        check_repeats(&group->cases[1], group->cases);
    }
    return group;
}

static void pair_by(char *(*key_of)(const im_case *), side *old, side *new, double threshold,
                    im_result *changes)
{
    json_t *olds = index_by(old, key_of);
    json_t *news = index_by(new, key_of);
    json_t *taken = im_result_names(changes);
    const char *key = NULL;
    json_t *place = NULL;
    json_object_foreach (news, key, place) {
        int64_t before = im_json_int(olds, key, -1);
        if (before >= 0 && json_integer_value(place) >= 0) {
            im_group *group = pair(&old->entries[before], &new->entries[json_integer_value(place)],
                                   threshold, taken);
            *IM_PUSH(changes->groups, changes->group_count) = group;
        }
    }
    json_decref(olds);
    json_decref(news);
    json_decref(taken);
}

static json_t *describe(const im_result *result, const side *cases, const char *file)
{
    json_t *only = json_array();
    for (size_t i = 0; i < cases->count; i++) {
        if (!cases->entries[i].paired) {
            json_array_append_new(only, im_json_from_text(cases->entries[i].record->name));
        }
    }
    return json_pack("{so sO? sO? so}", "file", im_json_from_text(file), "command", result->command,
                     "system", result->system, "unpaired", only);
}

void im_changes_between(im_result *old, im_result *new, const char *const files[2],
                        double threshold, im_result *changes)
{
    side before = side_of(old);
    side after = side_of(new);
    *changes = (im_result){.system = json_incref(new->system),
                           .details = json_object(),
                           .interrupted = old->interrupted || new->interrupted};
    pair_by(name_key, &before, &after, threshold, changes);
    pair_by(id_key, &before, &after, threshold, changes);
    /* With no name or id in common, the model's file has presumably been renamed. */
    if (changes->group_count == 0) {
        pair_by(settings_key, &before, &after, threshold, changes);
    }
    json_object_set_new(changes->details, "compare",
                        json_pack("{so so}", "old", describe(old, &before, files[0]), "new",
                                  describe(new, &after, files[1])));
    free(before.entries);
    free(after.entries);
}

im_gate_outcome im_changes_judge(const im_gate *gate, im_result *result)
{
    im_gate_outcome outcome = im_gate_judge(gate, result);
    const json_t *old = json_object_get(json_object_get(result->details, "compare"), "old");
    const json_t *gone = json_object_get(old, "unpaired");
    if (!im_gate_relative_option(gate) || !json_array_size(gone)) {
        return outcome;
    }
    json_t *checks = json_object_get(json_object_get(result->details, "gate"), "checks");
    for (size_t i = 0; i < json_array_size(gone); i++) {
        json_array_append_new(
            checks, json_pack("{sO ss ss ss}", "case", json_array_get(gone, i), "check", "status",
                              "outcome", "undecided", "message",
                              "it is missing from the new result; measure it too, or save a new "
                              "baseline without it"));
    }
    return im_gate_record(result, json_incref(checks));
}
