#include "analysis/pairing.h"

#include "analysis/blocks.h"
#include "analysis/waiting.h"
#include "stats/pooled.h"
#include "stats/summary.h"

#include <math.h>

static const double LEAST_CLEAR_SHARE = 1.0 / 3;

/* One slice, without its waits for a core. */
typedef struct {
    const im_slice *slice;
    double log_median;
    double mean_ns;
} turn;

/* Two cases' slices of one round. */
typedef struct {
    turn ours, theirs;
} pair;

typedef struct {
    pair *items;
    size_t count;
} pairs;

double im_slice_log_time(const double *samples_ns, size_t count)
{
    /* A coarse clock can time a call as 0. */
    return log(fmax(im_stats_median(samples_ns, count), 1e-3));
}

static turn *turns_of(const im_repeat *repeat)
{
    const im_case alone = {.repeats = (im_repeat *)repeat, .repeat_count = 1};
    double *samples = im_case_own_samples(&alone, &(size_t){0});
    turn *turns = im_alloc(repeat->slice_count, sizeof *turns);
    for (size_t i = 0, first = 0; i < repeat->slice_count; i++) {
        size_t count = repeat->slices[i].sample_count;
        turns[i] = (turn){&repeat->slices[i], im_slice_log_time(samples + first, count),
                          im_stats_mean(samples + first, count)};
        first += count;
    }
    free(samples);
    return turns;
}

/* Slices are in order of round. */
static pairs pairs_of(const im_repeat *repeat, const im_repeat *reference)
{
    turn *ours = turns_of(repeat);
    turn *theirs = turns_of(reference);
    pairs found = {im_alloc(repeat->slice_count, sizeof *found.items), 0};
    for (size_t i = 0, j = 0; i < repeat->slice_count; i++) {
        while (j < reference->slice_count && reference->slices[j].round < ours[i].slice->round) {
            j++;
        }
        if (j < reference->slice_count && reference->slices[j].round == ours[i].slice->round) {
            found.items[found.count++] = (pair){ours[i], theirs[j]};
        }
    }
    free(ours);
    free(theirs);
    return found;
}

double im_repeat_log_time(const im_repeat *repeat)
{
    turn *turns = turns_of(repeat);
    double *logs = im_alloc(repeat->slice_count, sizeof *logs);
    for (size_t i = 0; i < repeat->slice_count; i++) {
        logs[i] = turns[i].log_median;
    }
    double centre = im_stats_select(logs, repeat->slice_count, 0.5);
    free(logs);
    free(turns);
    return centre;
}

/* Independent estimates of a log ratio, of which those that are not finite do not count, and the
 * crowding that each side may have suffered in them. */
typedef struct {
    double *logs;
    size_t count;
    double our_crowding, their_crowding;
} evidence;

static bool is_clear(const pair *p)
{
    return im_slice_is_clear(p->ours.slice) && im_slice_is_clear(p->theirs.slice);
}

/* Crowded rounds are left out, if that leaves enough. */
static void by_medians(const im_case *record, const im_case *reference, const im_group *group,
                       evidence *found)
{
    pairs *each = im_alloc(found->count, sizeof *each);
    size_t all = 0;
    size_t clear = 0;
    for (size_t i = 0; i < found->count; i++) {
        each[i] = pairs_of(&record->repeats[i], &reference->repeats[i]);
        for (size_t j = 0; j < each[i].count; j++, all++) {
            clear += is_clear(&each[i].items[j]);
        }
    }
    double *ratios = im_alloc(3 * all, sizeof *ratios);
    double *ours = ratios + all;
    double *theirs = ours + all;
    size_t *sizes = im_alloc(found->count, sizeof *sizes);
    size_t used = 0;
    for (size_t i = 0; i < found->count; i++) {
        size_t first = used;
        for (const pair *p = each[i].items; p < each[i].items + each[i].count; p++) {
            if (is_clear(p) || (double)clear < LEAST_CLEAR_SHARE * (double)all) {
                ours[used] = p->ours.slice->crowding;
                theirs[used] = p->theirs.slice->crowding;
                ratios[used++] = p->ours.log_median - p->theirs.log_median;
            }
        }
        sizes[i] = used - first;
        found->logs[i] = im_stats_select(ratios + first, sizes[i], 0.5);
        free(each[i].items);
    }
    if (!group->unpooled) {
        im_pool_clusters(ratios, sizes, found->count, found->logs);
    }
    free(sizes);
    found->our_crowding = im_stats_select(ours, used, 0.5);
    found->their_crowding = im_stats_select(theirs, used, 0.5);
    free(ratios);
    free(each);
}

/* What the same calls took in each of two repeats, over the rounds that they share. */
typedef struct {
    double ours, theirs;
} spent;

static spent spent_by(const im_repeat *repeat, const im_repeat *reference)
{
    spent ns = {0};
    pairs shared = pairs_of(repeat, reference);
    for (const pair *p = shared.items; p < shared.items + shared.count; p++) {
        double calls = (double)IM_MIN(p->ours.slice->sample_count, p->theirs.slice->sample_count);
        ns.ours += calls * p->ours.mean_ns;
        ns.theirs += calls * p->theirs.mean_ns;
    }
    free(shared.items);
    return ns;
}

/* The ratio of all the time spent, since one repeat may hold all the long calls. Each repeat's
 * value is that, plus its pull on it (the delta method). */
static void by_totals(const im_case *record, const im_case *reference, evidence *found)
{
    spent *each = im_alloc(found->count, sizeof *each);
    spent all = {0};
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        each[count] = spent_by(&record->repeats[i], &reference->repeats[i]);
        all = (spent){all.ours + each[count].ours, all.theirs + each[count].theirs};
        count += each[count].ours + each[count].theirs > 0;
    }
    for (size_t i = 0; i < count; i++) {
        found->logs[i] = log(all.ours / all.theirs)
                       + (double)count * (each[i].ours / all.ours - each[i].theirs / all.theirs);
    }
    found->count = count;
    free(each);
}

static void by_blocks(const im_case *record, const im_case *reference, im_statistic statistic,
                      evidence *found)
{
    size_t repeats = found->count;
    found->count = IM_MIN(im_block_count(record, repeats, statistic),
                          im_block_count(reference, repeats, statistic));
    double *ours = im_block_logs(record, repeats, statistic, found->count, true);
    double *theirs = im_block_logs(reference, repeats, statistic, found->count, true);
    for (size_t i = 0; i < found->count; i++) {
        found->logs[i] = ours[i] - theirs[i];
    }
    free(ours);
    free(theirs);
}

im_comparison im_compare_statistic(const im_case *record, const im_case *reference,
                                   const im_group *group, im_statistic statistic)
{
    size_t repeats = IM_MIN(record->repeat_count, reference->repeat_count);
    evidence found = {im_alloc(repeats + 1, sizeof *found.logs), repeats, 0, 0};
    if (statistic != IM_PEAK && statistic != IM_P50) {
        found.our_crowding = im_mean_crowding(record);
        found.their_crowding = im_mean_crowding(reference);
    }
    if (statistic == IM_P50) {
        by_medians(record, reference, group, &found);
    } else if (statistic == IM_MEAN) {
        by_totals(record, reference, &found);
    } else {
        by_blocks(record, reference, statistic, &found);
    }
    size_t count = im_level_from(found.logs, found.count).count;
    im_ratio estimate = im_ratio_estimate(found.logs, count, group->level);
    estimate.low /= im_crowding_factor(found.our_crowding);
    estimate.high *= im_crowding_factor(found.their_crowding);
    free(found.logs);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}

im_comparison im_compare_cases(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    return im_compare_statistic(record, reference, group, im_group_statistic(group));
}
