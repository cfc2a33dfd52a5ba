#include "analysis/pairing.h"

#include "analysis/blocks.h"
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

/* Each of these fills `logs` with independent estimates of the log ratio, and returns their number.
 * Those that are not finite do not count. */

static size_t by_medians(const im_case *record, const im_case *reference, size_t repeats,
                         double *logs)
{
    for (size_t i = 0; i < repeats; i++) {
        logs[i] = im_repeat_log_ratio(&record->repeats[i], &reference->repeats[i]);
    }
    return repeats;
}

/* What the same calls took in each of two repeats, over the rounds that they share. */
typedef struct {
    double ours, theirs;
} spent;

static spent spent_by(const im_repeat *repeat, const im_repeat *reference)
{
    spent ns = {0};
    cursor theirs = {.repeat = reference};
    for (cursor ours = {.repeat = repeat}; ours.slice < repeat->slice_count; advance(&ours)) {
        if (seek(&theirs, repeat->slices[ours.slice].round)) {
            size_t our_count = repeat->slices[ours.slice].sample_count;
            size_t their_count = reference->slices[theirs.slice].sample_count;
            double calls = (double)IM_MIN(our_count, their_count);
            ns.ours += calls * im_stats_mean(repeat->whole.samples_ns + ours.sample, our_count);
            ns.theirs +=
                calls * im_stats_mean(reference->whole.samples_ns + theirs.sample, their_count);
        }
    }
    return ns;
}

/* The ratio of all the time spent, since one repeat may hold all the long calls. Each repeat's
 * value is that, plus its pull on it (the delta method). */
static size_t by_totals(const im_case *record, const im_case *reference, size_t repeats,
                        double *logs)
{
    spent *each = im_alloc(repeats, sizeof *each);
    spent all = {0};
    size_t count = 0;
    for (size_t i = 0; i < repeats; i++) {
        each[count] = spent_by(&record->repeats[i], &reference->repeats[i]);
        all = (spent){all.ours + each[count].ours, all.theirs + each[count].theirs};
        count += each[count].ours + each[count].theirs > 0;
    }
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(all.ours / all.theirs)
                + (double)count * (each[i].ours / all.ours - each[i].theirs / all.theirs);
    }
    free(each);
    return count;
}

static size_t by_blocks(const im_case *record, const im_case *reference, size_t repeats,
                        im_statistic statistic, double *logs)
{
    size_t blocks = IM_MIN(im_block_count(record, repeats, statistic),
                           im_block_count(reference, repeats, statistic));
    double *ours = im_block_logs(record, repeats, statistic, blocks);
    double *theirs = im_block_logs(reference, repeats, statistic, blocks);
    for (size_t i = 0; i < blocks; i++) {
        logs[i] = ours[i] - theirs[i];
    }
    free(ours);
    free(theirs);
    return blocks;
}

im_comparison im_compare_statistic(const im_case *record, const im_case *reference,
                                   const im_group *group, im_statistic statistic)
{
    size_t repeats = IM_MIN(record->repeat_count, reference->repeat_count);
    double *logs = im_alloc(repeats + 1, sizeof *logs);
    size_t count = statistic == IM_P50  ? by_medians(record, reference, repeats, logs)
                 : statistic == IM_MEAN ? by_totals(record, reference, repeats, logs)
                                        : by_blocks(record, reference, repeats, statistic, logs);
    count = im_level_from(logs, count).count;
    im_ratio estimate = im_ratio_estimate(logs, count, group->level);
    free(logs);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}

im_comparison im_compare_cases(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    return im_compare_statistic(record, reference, group, im_group_statistic(group));
}
