#include "analysis/analysis.h"

#include "analysis/blocks.h"
#include "analysis/figures.h"
#include "analysis/waiting.h"
#include "analysis/warnings.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

static double median_of_field(const im_case *record, size_t stage, size_t offset)
{
    double *values = im_alloc(record->repeat_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        memcpy(&values[count], (const char *)im_case_series(record, i, stage) + offset,
               sizeof *values);
        count += !isnan(values[count]);
    }
    double median = im_stats_median(values, count);
    free(values);
    return median;
}

static void summarise(const im_case *record, size_t stage, im_summary *summary)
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
    free(sorted);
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

/* The blocks' own centre can lie beside the value of all samples together, so the interval reaches
 * out from both. The slowest call grows with the number of calls, and so has none. */
static void add_statistic(im_case *record, im_statistic statistic, double value, double level)
{
    const im_metric *metric = &im_statistics[statistic];
    im_level blocks = im_block_level(record, statistic);
    double count = (double)blocks.count;
    double factor = count < 2 || statistic == IM_MAX_CALL
                      ? NAN
                      : exp(im_student_critical(level, blocks.count - 1)
                            * sqrt(blocks.squares / (count - 1) / count));
    double size = metric->unit->size;
    im_figure_give(record, metric, value / size, fmin(value, exp(blocks.mean)) / factor / size,
                   fmax(value, exp(blocks.mean)) * factor / size);
}

void im_summarise_case(im_case *record, const im_group *group)
{
    for (size_t stage = 0; stage < record->stage_count; stage++) {
        summarise(record, stage, &record->stages[stage].summary);
    }
    for (size_t i = 0; i < record->phase_count; i++) {
        record->phases[i].other_load = record->other_load;
        im_summarise_case(&record->phases[i], group);
    }
    summarise(record, IM_WHOLE_CALL, &record->summary);
    summarise_resources(record);
    im_summarise_waiting(record);
    const im_summary *s = &record->summary;
    const double values[IM_STATISTIC_COUNT] = {
        [IM_P50] = s->p50_ns,          [IM_P90] = s->p90_ns,
        [IM_P95] = s->p95_ns,          [IM_P99] = s->p99_ns,
        [IM_MEAN] = s->mean_ns,        [IM_MAX_CALL] = s->max_ns,
        [IM_LOAD] = s->load_ns,        [IM_FIRST_CALL] = s->first_call_ns,
        [IM_PEAK] = record->peak_bytes};
    for (im_statistic i = 0; i < IM_STATISTIC_COUNT; i++) {
        add_statistic(record, i, values[i], group->level);
    }
}

void im_analyse_group(im_group *group)
{
    for (size_t i = 0; i < group->case_count; i++) {
        im_summarise_case(&group->cases[i], group);
    }
    im_compare_figures(group);
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->cases[i].status == IM_STATUS_OK) {
            im_warn_about_samples(&group->cases[i], group);
        }
    }
}
