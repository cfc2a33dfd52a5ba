#include "result/result.h"

#include "base/str.h"

const char *im_status_name(im_status status)
{
    static const char *const names[] = {"ok", "failed", "wrong", "crashed", "timeout", "skipped"};
    return names[status];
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

bool im_group_has_parts(const im_group *group)
{
    return im_json_flag(group->details, "parts");
}

bool im_group_is_search(const im_group *group)
{
    return im_json_flag(group->details, "search");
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

void im_case_fail(im_case *record, im_status status, const char *message)
{
    if (record->status == IM_STATUS_OK) {
        record->status = status;
        record->error = im_str_copy(message);
    }
}

void im_case_warn(im_case *record, const char *code, const char *format, ...)
{
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        if (im_str_equal(im_json_text(json_array_get(record->warnings, i), "code", NULL), code)) {
            return;
        }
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

static void free_repeat(im_repeat *repeat, size_t stage_count)
{
    for (size_t i = 0; i < stage_count; i++) {
        free(repeat->stages[i].samples_ns);
    }
    free(repeat->stages);
    free(repeat->whole.samples_ns);
    free(repeat->slices);
    free(repeat->yardstick_ns);
}

void im_case_reset(im_case *record)
{
    for (size_t i = 0; i < record->repeat_count; i++) {
        free_repeat(&record->repeats[i], record->stage_count);
    }
    for (size_t i = 0; i < record->stage_count; i++) {
        free(record->stages[i].name);
        json_decref(record->stages[i].details);
    }
    free(record->repeats);
    free(record->stages);
    free(record->error);
    *record = (im_case){.name = record->name,
                        .kind = record->kind,
                        .params = record->params,
                        .details = record->details,
                        .warnings = record->warnings,
                        .calls_per_sample = 1,
                        .input_set_count = 1};
}

void im_group_free(im_group *group)
{
    if (!group) {
        return;
    }
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        im_case_reset(record);
        free(record->name);
        free(record->kind);
        json_decref(record->params);
        json_decref(record->details);
        json_decref(record->warnings);
    }
    free(group->cases);
    free(group->label);
    free(group->stopped_by);
    json_decref(group->details);
    free(group);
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
