#include "measure/plan/job.h"

#include "base/str.h"

bool im_job_add_stage(im_job *job, const im_runtime *runtime, const char *name, const char *target,
                      const json_t *params, const json_t *extra, im_error *err)
{
    json_t *spec = extra ? json_deep_copy(extra) : json_object();
    im_json_set_text(spec, "name", name);
    im_json_set_text(spec, "runtime", runtime->name);
    im_json_set_text(spec, "target", target);
    json_object_set_new(spec, "params", params ? json_deep_copy(params) : json_object());
    *IM_PUSH(job->stages, job->stage_count) = (im_job_stage){spec, .runtime = runtime};

    json_t *command = json_array();
    bool ok = (!runtime->check_options || runtime->check_options(params, err))
           && (!runtime->plan || runtime->plan(spec, command, err));
    if (ok && !job->command && json_array_size(command)) {
        job->command = json_incref(command);
    }
    json_decref(command);
    return ok;
}

void im_job_wire(im_job *job, const char *input, size_t from_stage, const char *output)
{
    json_t *wires = im_json_child_array(job->stages[job->stage_count - 1].spec, "wires");
    json_array_append_new(wires, json_pack("{so sI so}", "input", im_json_from_text(input), "stage",
                                           (json_int_t)from_stage, "output",
                                           output ? im_json_from_text(output) : json_integer(0)));
}

bool im_job_is_wired(const im_job_stage *stage, const char *input)
{
    const json_t *wires = json_object_get(stage->spec, "wires");
    bool wired = false;
    for (size_t i = 0; i < json_array_size(wires); i++) {
        wired |= im_str_equal(im_json_text(json_array_get(wires, i), "input", NULL), input);
    }
    return wired;
}

size_t im_job_set_count(const im_job *job)
{
    size_t count = 1;
    for (size_t i = 0; i < job->stage_count; i++) {
        count = job->stages[i].inputs ? IM_MAX(count, job->stages[i].inputs->count) : count;
    }
    return count;
}

im_job im_job_vary(const im_job *job, const json_t *changes)
{
    im_job copy = {.main_stage = job->main_stage,
                   .command = json_incref(job->command),
                   .serve = job->serve,
                   .input_source = job->input_source};
    for (size_t i = 0; i < job->descriptor_count; i++) {
        *IM_PUSH(copy.descriptors, copy.descriptor_count) = job->descriptors[i];
    }
    for (size_t i = 0; i < job->stage_count; i++) {
        json_t *spec = json_deep_copy(job->stages[i].spec);
        json_t *own = json_deep_copy(changes);
        json_object_update_recursive(json_object_get(spec, "params"), own);
        json_decref(own);
        *IM_PUSH(copy.stages, copy.stage_count) = job->stages[i];
        copy.stages[i].spec = spec;
    }
    return copy;
}

void im_job_free(im_job *job)
{
    for (size_t i = 0; i < job->stage_count; i++) {
        json_decref(job->stages[i].spec);
    }
    free(job->stages);
    free(job->descriptors);
    json_decref(job->command);
    *job = (im_job){0};
}

void im_input_sets_free(im_input_sets *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        im_tensors_free(&inputs->sets[i]);
    }
    free(inputs->sets);
    *inputs = (im_input_sets){0};
}
