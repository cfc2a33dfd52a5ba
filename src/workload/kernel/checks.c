#include "workload/kernel/checks.h"

#include "engine/checker/draw.h"
#include "engine/checker/weakness.h"

enum {
    ENOUGH_FOR_VECTOR_ADD = 4096
};

/* The built-in problem's answers go where the outputs would. */
static bool draw_with_answers(im_arena *arena, im_trial *trial, im_error *err)
{
    const im_operand *out = &trial->layout->operands[trial->layout->input_count];
    if (!im_trial_draw(trial, err)) {
        return false;
    }
    if (!trial->problem->expect) {
        return im_arena_run_reference(arena, trial->layout, err);
    }
    trial->problem->expect(trial->layout, trial->inputs, 0, im_shape_count(&out->shape),
                           trial->outputs + out->offset);
    trial->expected = trial->outputs;
    return true;
}

bool im_check_problem(const im_grading *grading, im_arena *arena, const im_layout *layout,
                      im_group *group, im_error *err)
{
    const im_problem *problem = &grading->problem;
    im_shape size = layout->size;
    im_layout tried = {0};
    im_trial trial = im_arena_trial(arena, problem, &tried);
    im_weakness weakness = {0};
    /* Its elements are all alike, and a draw at its full size takes a second. */
    size.dims[0] = problem->expect ? IM_MIN(size.dims[0], ENOUGH_FOR_VECTOR_ADD) : size.dims[0];
    bool ok = im_problem_layout(problem, &size, &tried, NULL, err);
    do {
        ok = ok && draw_with_answers(arena, &trial, err);
    } while (ok && im_weakness_narrow(&weakness, &trial));
    char *found = ok ? im_weakness_describe(&weakness, &tried) : NULL;
    for (size_t i = 0; found && i < group->case_count; i++) {
        if (grading->programs[i].role == IM_ROLE_SUBMISSION) {
            im_case_warn(&group->cases[i], "weak_problem",
                         "%s, so passing shows little; tighten the problem's atol and rtol, or "
                         "change its inputs' range",
                         found);
        }
    }
    free(found);
    im_weakness_free(&weakness);
    return ok;
}

static bool call_at(im_attempt *attempt, const im_shape *size, im_error *err)
{
    im_layout layout = {0};
    char *text = im_size_text(size);
    attempt->layout = &layout;
    bool ok = (im_problem_layout(attempt->problem, size, &layout, NULL, err)
               && im_referee_call(attempt, err))
           || im_error_context(err, "at size %s", text);
    attempt->layout = NULL;
    free(text);
    return ok;
}

bool im_check_other_sizes(const im_grading *grading, im_attempt attempt, const im_job *job,
                          im_case *record, im_error *err)
{
    im_shape sizes[IM_MOST_OTHER_SIZES];
    size_t count = im_problem_other_sizes(attempt.problem, &attempt.layout->size, sizes);
    bool ok = count == 0
           || (im_worker_open(job, job->limits, &attempt.worker, err)
               && im_worker_bind(attempt.worker, job, err));
    for (size_t i = 0; ok && i < count; i++) {
        ok = call_at(&attempt, &sizes[i], err);
    }
    if (!ok && !im_limits_interrupted(job->limits)) {
        ok = grading->graded_sizes_only;
        if (ok) {
            im_case_warn(record, "fails_at_other_size", "%s; only the graded sizes count",
                         err->message);
        } else {
            im_referee_record_failure(&attempt, record, err);
        }
    }
    im_worker_close(attempt.worker);
    return ok;
}
