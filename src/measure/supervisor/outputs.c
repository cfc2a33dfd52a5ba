#include "measure/supervisor/outputs.h"

#include "format/tensor/agreement.h"

#include <math.h>

enum {
    /* For the sets after so much, the reference is called again. */
    MOST_KEPT_BYTES = 64 << 20
};

static void warn_of_empty(im_case *record, const im_tensors *outputs)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const im_tensor *output = &outputs->items[i];
        if (output->kind == IM_VALUE_TENSOR
                ? im_shape_count(&output->shape) == 0
                : output->kind == IM_VALUE_SEQUENCE && output->item_count == 0) {
            im_case_warn(record, "empty_output",
                         "output \"%s\" is empty, so any work on its elements was not timed; give "
                         "realistic values with --input",
                         output->name);
            return;
        }
    }
}

/* The first set has just been called. */
static bool fetch(im_runner *runner, size_t set, im_tensors *outputs)
{
    im_error err = {0};
    const im_calls one = {.samples = 1, .calls_per_sample = 1, .first_set = set};
    if (!runner->worker || (set > 0 && !im_runner_call(runner, &one, &(im_timings){0}))) {
        return false;
    }
    size_t last_stage = runner->experiment->jobs[runner->index].stage_count - 1;
    if (!im_worker_outputs(runner->worker, last_stage, outputs, &err)) {
        return im_runner_fail(runner, &err);
    }
    warn_of_empty(runner->record, outputs);
    const im_tensor *odd = im_tensors_first_nonfinite(outputs);
    if (odd) {
        im_case_warn(runner->record, "nonfinite_outputs",
                     "output \"%s\" holds NaN or infinity, which can change the timing; give "
                     "realistic values with --input",
                     odd->name);
    }
    return true;
}

static void name_random_operators(const im_job *job, im_buffer *names)
{
    for (const im_job_stage *stage = job->stages; stage < job->stages + job->stage_count; stage++) {
        const char *const *name = stage->file ? stage->file->format->random_operators : NULL;
        json_t *counts = name ? stage->file->format->count_operators(stage->file) : NULL;
        for (; name && *name; name++) {
            if (json_object_get(counts, *name)) {
                im_buffer_separate(names, ", ");
                im_buffer_puts(names, *name);
            }
        }
        json_decref(counts);
    }
}

/* Calls the reference twice more on its first set. No tolerance helps if even those differ. */
static bool blame_chance(im_case *record, im_runner *reference)
{
    const im_method *method = &reference->experiment->method;
    size_t again = reference->record->input_set_count;
    im_tensors outputs[2] = {0};
    im_difference difference = {0};
    if (fetch(reference, again, &outputs[0]) && fetch(reference, again, &outputs[1])) {
        im_difference_add(&difference, &outputs[0], &outputs[1], method->atol, method->rtol);
    }
    bool varies = *difference.mismatch || difference.beyond_tolerance;
    if (varies) {
        im_buffer names = {0};
        name_random_operators(&reference->experiment->jobs[reference->index], &names);
        im_case_warn(record, "outputs_differ",
                     "its outputs differ from those of %s, which does not agree with itself from "
                     "call to call: it %s%s; compare versions without that",
                     reference->record->name,
                     names.size ? "draws random numbers in "
                                : "draws random numbers or keeps a state",
                     im_buffer_text(&names));
        im_buffer_free(&names);
    }
    im_tensors_free(&outputs[0]);
    im_tensors_free(&outputs[1]);
    return varies;
}

static void judge(im_case *record, im_runner *baseline, const im_difference *difference)
{
    const im_case *reference = baseline->record;
    bool alike = !*difference->mismatch;
    bool measured = alike && difference->elements;
    record->outputs = (im_agreement){.compared = !alike || measured,
                                     .agree = measured && difference->beyond_tolerance == 0,
                                     .max_abs = measured ? difference->max_abs : NAN,
                                     .cosine = measured ? im_difference_cosine(difference) : NAN,
                                     .sets = record->input_set_count,
                                     .elements = difference->elements};
    if ((!alike || difference->beyond_tolerance) && blame_chance(record, baseline)) {
        return;
    }
    if (!alike) {
        im_case_warn(record, "outputs_differ",
                     "its outputs do not match those of %s: %s; check that both do the same job",
                     reference->name, difference->mismatch);
    } else if (difference->beyond_tolerance) {
        im_case_warn(record, "outputs_differ",
                     "its outputs differ from those of %s by up to %.3g; if that is expected, "
                     "raise --atol or --rtol",
                     reference->name, difference->max_abs);
    }
}

static size_t bytes_of(const im_tensors *tensors)
{
    size_t bytes = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        const im_tensor *tensor = &tensors->items[i];
        bytes += sizeof *tensor + tensor->bytes
               + bytes_of(&(im_tensors){tensor->items, tensor->item_count});
    }
    return bytes;
}

static bool keep(im_runner *runner, im_expected *expected)
{
    im_input_sets *kept = &expected->outputs;
    size_t count = runner->experiment->group->case_count > 1 ? runner->record->input_set_count : 1;
    bool ok = true;
    for (size_t bytes = 0; ok && kept->count < count && bytes < MOST_KEPT_BYTES
                           && !im_limits_interrupted(runner->limits);) {
        im_tensors *outputs = IM_PUSH(kept->sets, kept->count);
        ok = fetch(runner, kept->count - 1, outputs);
        bytes += bytes_of(outputs);
    }
    expected->runner = ok ? runner : NULL;
    if (!ok) {
        im_input_sets_free(kept);
    }
    return ok;
}

/* A carried state is right only after all the sets before it, in order. */
static bool lead_up_to(im_runner *reference, size_t set)
{
    bool ok = reference->worker != NULL;
    for (size_t done = 0; ok && reference->experiment->method.unbroken_passes && done < set;
         done += IM_MAX_SLICE_SAMPLES) {
        const im_calls calls = {.samples = IM_MIN(set - done, IM_MAX_SLICE_SAMPLES),
                                .calls_per_sample = 1,
                                .first_set = done};
        ok = im_runner_call(reference, &calls, &(im_timings){0});
    }
    return ok;
}

/* Nothing is concluded unless every set was compared. */
static void compare(im_runner *runner, const im_expected *expected)
{
    const im_method *method = &runner->experiment->method;
    im_runner *reference = expected->runner;
    im_difference difference = {0};
    bool ok = true;
    for (size_t set = 0; ok && set < runner->record->input_set_count; set++) {
        bool kept = set < expected->outputs.count;
        im_tensors own = {0};
        im_tensors fresh = {0};
        ok = !im_limits_interrupted(runner->limits) && fetch(runner, set, &own)
          && (set != expected->outputs.count || lead_up_to(reference, set))
          && (kept || fetch(reference, set, &fresh));
        im_difference_add(&difference, &own, kept ? &expected->outputs.sets[set] : &fresh,
                          method->atol, method->rtol);
        im_tensors_free(&own);
        im_tensors_free(&fresh);
    }
    if (ok) {
        judge(runner->record, reference, &difference);
    }
    if (reference->worker) {
        im_worker_pause(reference->worker);
    }
}

bool im_outputs_check(im_runner *runner, im_expected *expected)
{
    if (!expected->runner) {
        return keep(runner, expected);
    }
    const im_job *jobs = runner->experiment->jobs;
    size_t input_source = jobs[runner->index].input_source;
    im_tensors outputs = {0};
    if (input_source && input_source == jobs[expected->runner->index].input_source) {
        compare(runner, expected);
    } else {
        fetch(runner, 0, &outputs);
    }
    im_tensors_free(&outputs);
    return runner->worker;
}

void im_outputs_finish(im_group *group, im_expected *expected)
{
    if (expected->runner && expected->runner->record->status != IM_STATUS_OK) {
        for (size_t i = 0; i < group->case_count; i++) {
            group->cases[i].outputs = (im_agreement){0};
        }
    }
    im_input_sets_free(&expected->outputs);
}
