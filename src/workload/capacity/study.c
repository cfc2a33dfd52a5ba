#include "workload/capacity/study.h"

#include "host/clock.h"

#include <math.h>

enum {
    USUAL_REPEATS = 5,
    LONG_RUN = 20000,
};

size_t im_study_repeats(const im_study *study)
{
    return study->method->repeats ? study->method->repeats : USUAL_REPEATS;
}

void im_study_tell(const im_study *study, const char *doing)
{
    /* Loading comes on top of the budget. */
    double share = (double)(im_clock_ns() - study->start_ns) / study->budget_ns;
    if (study->progress) {
        study->progress->update(study->progress->context, study->group, tanh(share), doing);
    }
}

im_load im_study_long_run(const im_study *study)
{
    size_t parts = IM_MIN(study->arrivals->count / LONG_RUN + 1, USUAL_REPEATS);
    return im_load_draw(study->arrivals, 0, parts, LONG_RUN, LONG_RUN / 20);
}

im_contender im_contender_of(size_t model)
{
    return (im_contender){.model = model, .served_per_second = NAN, .capacity = {NAN, NAN, NAN}};
}

im_attempt *im_contender_add_attempt(im_contender *contender, im_setting *setting)
{
    im_attempt *attempt = im_alloc(1, sizeof *attempt);
    attempt->setting = setting;
    *IM_PUSH(contender->attempts, contender->attempt_count) = attempt;
    return attempt;
}

void im_contender_free(im_contender *contender)
{
    for (size_t i = 0; i < contender->attempt_count; i++) {
        im_attempt *attempt = contender->attempts[i];
        for (size_t j = 0; j < attempt->part_count; j++) {
            im_trial_free(&attempt->parts[j].trial);
        }
        im_trial_free(&attempt->all);
        free(attempt->parts);
        free(attempt->load.gaps);
        free(attempt);
    }
    free(contender->attempts);
    free(contender->layouts);
    free(contender->batch_sizes);
    free(contender->settings);
    json_decref(contender->dropped);
    *contender = (im_contender){0};
}
