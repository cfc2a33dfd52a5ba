#include "analysis/waiting.h"

#include "base/units.h"
#include "stats/summary.h"

#include <math.h>

static const double CLEAR_CROWDING = 0.02;
/* Threads that wait for as long as the calls take leave nothing to be known. */
static const double LARGEST_FACTOR = 20;
static const double NOTABLE_SHARE = 0.1;
/* In less time than this, one wait would be that share. */
static const double LEAST_JUDGED_NS = 50e6;

bool im_slice_is_clear(const im_slice *slice)
{
    return slice->crowding <= CLEAR_CROWDING;
}

double im_crowding_factor(double crowding)
{
    return 1 / fmax(1 - crowding, 1 / LARGEST_FACTOR);
}

double im_mean_crowding(const im_case *record)
{
    double crowded_ns = 0;
    double all_ns = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        const im_repeat *repeat = &record->repeats[i];
        const double *samples = repeat->whole.samples_ns;
        for (size_t j = 0; j < repeat->slice_count; samples += repeat->slices[j++].sample_count) {
            size_t count = repeat->slices[j].sample_count;
            double ns = im_stats_mean(samples, count) * (double)count;
            crowded_ns += ns * repeat->slices[j].crowding;
            all_ns += ns;
        }
    }
    return all_ns > 0 ? crowded_ns / all_ns : 0;
}

void im_summarise_waiting(im_case *record)
{
    size_t waits = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        waits += record->repeats[i].wait_count;
    }
    record->waiting = (im_waiting_summary){.crowding = im_mean_crowding(record)};
    if (!waits) {
        return;
    }
    size_t count = 0;
    double *own = im_case_own_samples(record, &count);
    const im_summary *measured = &record->summary;
    record->waiting.mean_ns = measured->mean_ns - im_stats_mean(own, count);
    record->waiting.p50_ns = measured->p50_ns - im_stats_select(own, count, 0.5);
    record->waiting.p90_ns = measured->p90_ns - im_stats_select(own, count, 0.9);
    record->waiting.p95_ns = measured->p95_ns - im_stats_select(own, count, 0.95);
    record->waiting.p99_ns = measured->p99_ns - im_stats_select(own, count, 0.99);
    free(own);
}

bool im_warn_about_waiting(im_case *record, const im_group *group)
{
    const im_waiting_summary *waiting = &record->waiting;
    const im_summary *measured = &record->summary;
    bool compared = group->case_count > 1 && group->relation == IM_RIVALS;
    if (measured->mean_ns * (double)measured->sample_count * (double)record->calls_per_sample
        < LEAST_JUDGED_NS) {
        return false;
    }
    if (waiting->crowding > NOTABLE_SHARE) {
        im_case_warn(record, "crowded",
                     "its threads together waited for a core for %.0f%% as long as its calls took, "
                     "and what that cost cannot be told%s; close other programs, or use --threads "
                     "1 on a CPU",
                     100 * waiting->crowding, compared ? ", so intervals allow for it" : "");
    } else if (waiting->mean_ns > NOTABLE_SHARE * measured->mean_ns) {
        im_case_warn(record, "crowded",
                     "%.0f%% of its time was spent waiting for a core, which %s; without it p50 "
                     "would be %s and p99 %s; close other programs",
                     100 * waiting->mean_ns / measured->mean_ns,
                     compared ? "its times include and ratios leave out" : "its times include",
                     im_units_time(measured->p50_ns - waiting->p50_ns).text,
                     im_units_time(measured->p99_ns - waiting->p99_ns).text);
    }
    return im_case_has_warning(record, "crowded");
}
