#include "analysis/pairing.h"

#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>

/* A place among a repeat's slices, which are in order of round. */
typedef struct {
    const im_repeat *repeat;
    size_t slice;
    size_t sample;
} cursor;

static void advance(cursor *at)
{
    at->sample += at->repeat->slices[at->slice++].sample_count;
}

static bool seek(cursor *at, size_t round)
{
    while (at->slice < at->repeat->slice_count && at->repeat->slices[at->slice].round < round) {
        advance(at);
    }
    return at->slice < at->repeat->slice_count && at->repeat->slices[at->slice].round == round;
}

double im_slice_log_time(const double *samples_ns, size_t count)
{
    /* A coarse clock can time a call as 0. */
    return log(fmax(im_stats_median(samples_ns, count), 1e-3));
}

static double log_median(const cursor *at)
{
    return im_slice_log_time(at->repeat->whole.samples_ns + at->sample,
                             at->repeat->slices[at->slice].sample_count);
}

double im_repeat_log_ratio(const im_repeat *repeat, const im_repeat *reference)
{
    double *ratios = im_alloc(repeat->slice_count, sizeof *ratios);
    size_t count = 0;
    cursor theirs = {.repeat = reference};
    for (cursor ours = {.repeat = repeat}; ours.slice < repeat->slice_count; advance(&ours)) {
        if (!reference) {
            ratios[count++] = log_median(&ours);
        } else if (seek(&theirs, repeat->slices[ours.slice].round)) {
            ratios[count++] = log_median(&ours) - log_median(&theirs);
        }
    }
    double centre = im_stats_median(ratios, count);
    free(ratios);
    return centre;
}

im_comparison im_compare_cases(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    size_t most = IM_MIN(record->repeat_count, reference->repeat_count);
    double *ratios = im_alloc(most, sizeof *ratios);
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        ratios[count] = im_repeat_log_ratio(&record->repeats[i], &reference->repeats[i]);
        count += !isnan(ratios[count]);
    }
    im_ratio estimate = im_ratio_estimate(ratios, count, group->level);
    free(ratios);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}
