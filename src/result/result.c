#include "result/result.h"

#include "base/str.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const char *im_status_name(im_status status)
{
    static const char *const names[] = {"ok", "failed", "wrong", "crashed", "timeout", "skipped"};
    return names[status];
}

const char *im_relation_name(im_relation relation)
{
    static const char *const names[] = {"rivals", "parts", "search", "apart"};
    return names[relation];
}

im_group *im_group_create(const char *label)
{
    im_group *group = im_alloc(1, sizeof *group);
    group->label = im_str_copy(label);
    group->details = json_object();
    return group;
}

im_case *im_group_add_case(im_group *group, const char *name, const char *kind,
                           const json_t *params)
{
    im_case *record = IM_PUSH(group->cases, group->case_count);
    record->name = im_str_copy(name);
    record->kind = im_str_copy(kind);
    record->params = params ? json_deep_copy(params) : json_object();
    record->details = json_object();
    record->warnings = json_array();
    record->calls_per_sample = 1;
    record->input_set_count = 1;
    record->other_load = NAN;
    im_case_identify(record, group, name, name, NULL);
    return record;
}

const im_case *im_group_reference(const im_group *group)
{
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->cases[i].status == IM_STATUS_OK) {
            return &group->cases[i];
        }
    }
    return NULL;
}

im_statistic im_group_statistic(const im_group *group)
{
    const im_case *reference = im_group_reference(group);
    return reference && reference->input_set_count > 1 && !group->by_median ? IM_MEAN : IM_P50;
}

const im_figure *im_case_leading(const im_case *record, const im_group *group)
{
    for (size_t i = 0; i < record->figure_count; i++) {
        if (record->figures[i].metric->leads) {
            return &record->figures[i];
        }
    }
    return im_case_figure(record, im_statistics[im_group_statistic(group)].key);
}

void im_case_identify(im_case *record, const im_group *group, const char *subject,
                      const char *target, const json_t *axes)
{
    im_buffer id = {0};
    char *copy = im_str_copy(subject);
    im_axes_add_all(&record->axes, axes);
    im_buffer_printf(&id, "%s:%s", record->kind, target);
    im_axes_describe(&record->axes, NULL, &id);
    im_axes_describe(&group->axes, NULL, &id);
    free(record->subject);
    free(record->id);
    record->subject = copy;
    record->id = im_buffer_take(&id);
}

const im_coordinate *im_case_axis(const im_case *record, const im_group *group, const char *key)
{
    const im_coordinate *own = im_axes_find(&record->axes, key);
    return own ? own : im_axes_find(&group->axes, key);
}

const im_figure *im_case_figure(const im_case *record, const char *key)
{
    for (size_t i = 0; i < record->figure_count; i++) {
        if (im_str_equal(record->figures[i].metric->key, key)) {
            return &record->figures[i];
        }
    }
    return NULL;
}

double im_case_value(const im_case *record, const char *key)
{
    const im_figure *figure = im_case_figure(record, key);
    return figure ? figure->value : NAN;
}

void im_case_clear_figures(im_case *record)
{
    for (size_t i = 0; i < record->figure_count; i++) {
        free(record->figures[i].foreign);
    }
    free(record->figures);
    record->figures = NULL;
    record->figure_count = 0;
}

const im_series *im_case_series(const im_case *record, size_t repeat, size_t stage)
{
    return stage == IM_WHOLE_CALL ? &record->repeats[repeat].whole
                                  : &record->repeats[repeat].stages[stage];
}

double *im_case_samples(const im_case *record, size_t stage, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        *count += im_case_series(record, i, stage)->sample_count;
    }
    double *samples = im_alloc(*count, sizeof *samples);
    for (size_t i = 0, done = 0; i < record->repeat_count; i++) {
        const im_series *series = im_case_series(record, i, stage);
        if (series->sample_count) {
            memcpy(samples + done, series->samples_ns, series->sample_count * sizeof *samples);
            done += series->sample_count;
        }
    }
    return samples;
}

double *im_case_own_samples(const im_case *record, size_t *count)
{
    double *samples = im_case_samples(record, IM_WHOLE_CALL, count);
    for (size_t i = 0, first = 0; i < record->repeat_count; i++) {
        const im_repeat *repeat = &record->repeats[i];
        for (size_t j = 0; j < repeat->wait_count; j++) {
            samples[first + repeat->waits[j].sample] -= repeat->waits[j].ns;
        }
        first += repeat->whole.sample_count;
    }
    return samples;
}

bool im_case_is_on_cpu(const im_case *record)
{
    const json_t *runtime = json_object_get(record->details, "runtime");
    return strcasecmp(im_json_text(runtime, "device", "cpu"), "cpu") == 0;
}

bool im_summary_supports(const im_summary *summary, double share)
{
    return (double)summary->sample_count * (1 - share) > 1 - 1e-9;
}

void im_case_add_stage(im_case *record, const char *name)
{
    im_stage *stage = IM_PUSH(record->stages, record->stage_count);
    stage->name = im_str_copy(name);
    stage->details = json_object();
}

im_repeat *im_case_add_repeat(im_case *record)
{
    im_repeat *repeat = IM_PUSH(record->repeats, record->repeat_count);
    repeat->stages = im_alloc(record->stage_count, sizeof *repeat->stages);
    return repeat;
}

im_case *im_case_add_phase(im_case *record, const char *name)
{
    im_case *phase = IM_PUSH(record->phases, record->phase_count);
    *phase = (im_case){.name = im_str_copy(name),
                       .params = json_incref(record->params),
                       .details = json_incref(record->details),
                       .calls_per_sample = 1,
                       .input_set_count = 1};
    return phase;
}

const im_case *im_case_phase(const im_case *record, const char *name)
{
    for (size_t i = 0; name && i < record->phase_count; i++) {
        if (im_str_equal(record->phases[i].name, name)) {
            return &record->phases[i];
        }
    }
    return name ? NULL : record;
}

void im_case_fail(im_case *record, im_status status, const char *message)
{
    if (record->status == IM_STATUS_OK) {
        record->status = status;
        record->error = im_str_copy(message);
    }
}

static size_t find_warning(const im_case *record, const char *code)
{
    size_t i = 0;
    while (
        i < json_array_size(record->warnings)
        && !im_str_equal(im_json_text(json_array_get(record->warnings, i), "code", NULL), code)) {
        i++;
    }
    return i;
}

bool im_case_has_warning(const im_case *record, const char *code)
{
    return find_warning(record, code) < json_array_size(record->warnings);
}

void im_case_drop_warning(im_case *record, const char *code)
{
    json_array_remove(record->warnings, find_warning(record, code));
}

void im_case_warn(im_case *record, const char *code, const char *format, ...)
{
    if (im_case_has_warning(record, code)) {
        return;
    }
    im_buffer message = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&message, format, args);
    va_end(args);
    json_array_append_new(record->warnings, json_pack("{so so}", "code", im_json_from_text(code),
                                                      "message", im_json_from_text(message.data)));
    im_buffer_free(&message);
}

void im_repeat_free(im_repeat *repeat, size_t stage_count)
{
    for (size_t i = 0; i < stage_count; i++) {
        free(repeat->stages[i].samples_ns);
    }
    free(repeat->stages);
    free(repeat->whole.samples_ns);
    free(repeat->slices);
    free(repeat->waits);
    free(repeat->late_ns);
    free(repeat->yardstick_ns);
}

static void free_case(im_case *record)
{
    im_case_reset(record);
    free(record->name);
    free(record->id);
    free(record->subject);
    im_axes_free(&record->axes);
    free(record->kind);
    json_decref(record->params);
    json_decref(record->details);
    json_decref(record->warnings);
}

void im_case_reset(im_case *record)
{
    for (size_t i = 0; i < record->repeat_count; i++) {
        im_repeat_free(&record->repeats[i], record->stage_count);
    }
    for (size_t i = 0; i < record->stage_count; i++) {
        free(record->stages[i].name);
        json_decref(record->stages[i].details);
    }
    for (size_t i = 0; i < record->phase_count; i++) {
        free_case(&record->phases[i]);
    }
    free(record->phases);
    free(record->repeats);
    free(record->stages);
    free(record->error);
    im_case_clear_figures(record);
    *record = (im_case){.name = record->name,
                        .id = record->id,
                        .subject = record->subject,
                        .axes = record->axes,
                        .kind = record->kind,
                        .params = record->params,
                        .details = record->details,
                        .warnings = record->warnings,
                        .calls_per_sample = 1,
                        .input_set_count = 1,
                        .other_load = NAN};
}

void im_group_free(im_group *group)
{
    if (!group) {
        return;
    }
    for (size_t i = 0; i < group->case_count; i++) {
        free_case(&group->cases[i]);
    }
    free(group->cases);
    free(group->label);
    im_axes_free(&group->axes);
    free(group->stopped_by);
    json_decref(group->details);
    free(group);
}

bool im_result_next_case(const im_result *result, im_case_cursor *at)
{
    for (; at->group_index < result->group_count; at->group_index++, at->next_case = 0) {
        at->group = result->groups[at->group_index];
        if (at->next_case < at->group->case_count) {
            at->record = &at->group->cases[at->next_case++];
            return true;
        }
    }
    return false;
}

const im_metric **im_result_metrics(const im_result *result)
{
    const im_metric **metrics = NULL;
    size_t count = 0;
    json_t *seen = json_object();
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        for (size_t i = 0; i < at.record->figure_count; i++) {
            const im_metric *metric = at.record->figures[i].metric;
            if (!json_object_get(seen, metric->key)) {
                json_object_set_new(seen, metric->key, json_true());
                *IM_PUSH(metrics, count) = metric;
            }
        }
    }
    json_decref(seen);
    *IM_PUSH(metrics, count) = NULL;
    return metrics;
}

/* Numbers the text if `uses` has it, and adds it there. */
static void make_unique(char **text, json_t *uses)
{
    char *unique = im_str_copy(*text);
    int64_t number = im_json_int(uses, *text, 1);
    while (json_object_get(uses, unique)) {
        free(unique);
        unique = im_str_format("%s #%lld", *text, (long long)++number);
    }
    im_json_set_int(uses, unique, 1);
    im_json_set_int(uses, *text, number);
    free(*text);
    *text = unique;
}

void im_case_take_name(im_case *record, const char *words, json_t *taken)
{
    char *name = words && json_object_get(taken, record->name)
                   ? im_str_format("%s (%s)", record->name, words)
                   : im_str_copy(record->name);
    make_unique(&name, taken);
    char *subject = im_str_format("%s%s", record->subject, name + strlen(record->name));
    free(record->subject);
    free(record->name);
    record->subject = subject;
    record->name = name;
}

void im_result_number_cases(im_result *result)
{
    json_t *names = json_object();
    json_t *ids = json_object();
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            im_case *record = &result->groups[i]->cases[j];
            im_case_take_name(record, NULL, names);
            make_unique(&record->id, ids);
        }
    }
    json_decref(names);
    json_decref(ids);
}

size_t im_result_case_count(const im_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->group_count; i++) {
        count += result->groups[i]->case_count;
    }
    return count;
}

void im_result_free(im_result *result)
{
    for (size_t i = 0; i < result->group_count; i++) {
        im_group_free(result->groups[i]);
    }
    free(result->groups);
    json_decref(result->system);
    json_decref(result->command);
    json_decref(result->details);
    *result = (im_result){0};
}
