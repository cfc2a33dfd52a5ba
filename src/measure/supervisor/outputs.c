#include "measure/supervisor/outputs.h"

#include "base/str.h"
#include "format/tensor/agreement.h"

#include <math.h>

enum {
    MOST_SETS = 16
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

static bool fetch(im_runner *runner, size_t set, im_tensors *outputs)
{
    im_error err = {0};
    const im_calls one = {.samples = 1, .calls_per_sample = 1, .first_set = set};
    if (set > 0 && !im_runner_call(runner, &one, &(im_timings){0})) {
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

static void judge(im_case *record, const im_case *reference, const im_difference *difference)
{
    bool alike = !*difference->mismatch;
    record->outputs = (im_agreement){true, alike && difference->beyond_tolerance == 0,
                                     alike ? difference->max_abs : NAN,
                                     alike ? im_difference_cosine(difference) : NAN};
    if (!alike) {
        im_case_warn(record, "outputs_differ",
                     "its outputs do not match those of %s: %s; check that both do the same job",
                     reference->name, difference->mismatch);
    } else if (!record->outputs.agree) {
        im_case_warn(record, "outputs_differ",
                     "its outputs differ from those of %s by up to %.3g; if that is expected, "
                     "raise --atol or --rtol",
                     reference->name, difference->max_abs);
    }
}

static void compare(im_runner *runner, const im_input_sets *outputs, const im_expected *expected)
{
    const im_experiment *experiment = runner->experiment;
    size_t input_source = experiment->jobs[runner->index].input_source;
    if (input_source == 0 || input_source != experiment->jobs[expected->index].input_source) {
        return;
    }
    im_difference difference = {0};
    for (size_t i = 0; i < IM_MIN(outputs->count, expected->outputs.count); i++) {
        im_difference_add(&difference, &outputs->sets[i], &expected->outputs.sets[i],
                          experiment->method.atol, experiment->method.rtol);
    }
    judge(runner->record, &experiment->group->cases[expected->index], &difference);
}

bool im_outputs_check(im_runner *runner, im_expected *expected)
{
    bool compared = runner->experiment->group->case_count > 1;
    size_t count = compared ? IM_MIN(runner->record->input_set_count, MOST_SETS) : 1;
    im_input_sets outputs = {0};
    bool ok = true;
    for (size_t set = 0; ok && set < count; set++) {
        ok = fetch(runner, set, IM_PUSH(outputs.sets, outputs.count));
    }
    if (ok && expected->outputs.count) {
        compare(runner, &outputs, expected);
    } else if (ok && compared) {
        *expected = (im_expected){outputs, runner->index};
        return true;
    }
    im_input_sets_free(&outputs);
    return ok;
}

void im_outputs_finish(im_group *group, im_expected *expected)
{
    if (expected->outputs.count && group->cases[expected->index].status != IM_STATUS_OK) {
        for (size_t i = 0; i < group->case_count; i++) {
            group->cases[i].outputs = (im_agreement){0};
        }
    }
    im_input_sets_free(&expected->outputs);
}
