#include "analysis/analysis.h"

#include "analysis/apart.h"
#include "analysis/pairing.h"
#include "analysis/warnings.h"
#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

static const im_series *series_of(const im_case *record, size_t repeat, size_t stage)
{
    return stage == IM_WHOLE_CALL ? &record->repeats[repeat].whole
                                  : &record->repeats[repeat].stages[stage];
}

double *im_case_samples(const im_case *record, size_t stage, size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        *count += series_of(record, i, stage)->sample_count;
    }
    double *samples = im_alloc(*count, sizeof *samples);
    for (size_t i = 0, done = 0; i < record->repeat_count; i++) {
        const im_series *series = series_of(record, i, stage);
        if (series->sample_count) {
            memcpy(samples + done, series->samples_ns, series->sample_count * sizeof *samples);
            done += series->sample_count;
        }
    }
    return samples;
}

bool im_summary_supports(const im_summary *summary, double share)
{
    return (double)summary->sample_count * (1 - share) > 1 - 1e-9;
}

static double median_of_field(const im_case *record, size_t stage, size_t offset)
{
    double *values = im_alloc(record->repeat_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        memcpy(&values[count], (const char *)series_of(record, i, stage) + offset, sizeof *values);
        count += !isnan(values[count]);
    }
    double median = im_stats_median(values, count);
    free(values);
    return median;
}

/* Returns the sorted samples, for the caller to free. */
static double *summarise(const im_case *record, size_t stage, im_summary *summary)
{
    size_t count = 0;
    double *sorted = im_case_samples(record, stage, &count);
    im_stats_sort(sorted, count);
    *summary = (im_summary){
        .sample_count = count,
        .import_ns = median_of_field(record, stage, offsetof(im_series, import_ns)),
        .load_ns = median_of_field(record, stage, offsetof(im_series, load_ns)),
        .first_call_ns = median_of_field(record, stage, offsetof(im_series, first_call_ns)),
        .mean_ns = im_stats_mean(sorted, count),
        .min_ns = im_stats_percentile(sorted, count, 0),
        .p25_ns = im_stats_percentile(sorted, count, 0.25),
        .p50_ns = im_stats_percentile(sorted, count, 0.5),
        .p75_ns = im_stats_percentile(sorted, count, 0.75),
        .p90_ns = im_stats_percentile(sorted, count, 0.9),
        .p95_ns = im_stats_percentile(sorted, count, 0.95),
        .p99_ns = im_stats_percentile(sorted, count, 0.99),
        .max_ns = im_stats_percentile(sorted, count, 1),
    };
    return sorted;
}

static void summarise_resources(im_case *record)
{
    double cpu_ns = 0;
    uint64_t peak_bytes = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        cpu_ns += record->repeats[i].cpu_ns;
        peak_bytes = IM_MAX(peak_bytes, record->repeats[i].peak_bytes);
    }
    double calls = (double)record->summary.sample_count * (double)record->calls_per_sample;
    record->cpu_ns_per_call = calls > 0 ? cpu_ns / calls : NAN;
    record->peak_bytes = peak_bytes ? (double)peak_bytes : NAN;
}

static void analyse_case(im_case *record, const im_group *group)
{
    const im_case *reference = im_group_reference(group);
    bool ok = record->status == IM_STATUS_OK;
    for (size_t stage = 0; stage < record->stage_count; stage++) {
        free(summarise(record, stage, &record->stages[stage].summary));
    }
    double *sorted = summarise(record, IM_WHOLE_CALL, &record->summary);
    summarise_resources(record);
    bool rival = ok && !im_group_has_parts(group);
    record->comparison = !rival || record == reference ? (im_comparison){0}
                       : im_group_is_apart(group)      ? im_compare_apart(record, reference, group)
                                                       : im_compare_cases(record, reference, group);
    if (ok) {
        double *in_order = im_case_samples(record, IM_WHOLE_CALL, &(size_t){0});
        im_warn_about_samples(record, group, in_order, sorted);
        free(in_order);
    }
    free(sorted);
}

void im_analyse_group(im_group *group)
{
    for (size_t i = 0; i < group->case_count; i++) {
        analyse_case(&group->cases[i], group);
    }
}
