#include "analysis/warnings.h"

#include "analysis/waiting.h"
#include "base/str.h"
#include "base/units.h"
#include "stats/shape.h"
#include "stats/summary.h"

#include <math.h>

/* A smaller change of another figure is not worth setting beside the verdict. */
static const double NOTABLE_FACTOR = 1.1;

static void warn_about_shape(im_case *record)
{
    const im_summary *summary = &record->summary;
    double *samples = im_case_samples(record, IM_WHOLE_CALL, &(size_t){0});
    double drift = im_stats_drift(samples, summary->sample_count);
    im_stats_sort(samples, summary->sample_count);
    im_modes modes = {0};
    if (fabs(drift) > 0.15) {
        im_case_warn(record, "drift",
                     "calls became %.0f%% %s during the run; let the machine cool and settle, or "
                     "lengthen --warmup",
                     100 * fabs(drift), drift > 0 ? "slower" : "faster");
    } else if (im_stats_two_modes(samples, summary->sample_count, &modes)) {
        im_case_warn(record, "two_modes",
                     "calls take either about %s or about %s (%.0f%% of them); close other "
                     "programs, or on Linux pin one kind of core with --cpus",
                     im_units_time(modes.fast).text, im_units_time(modes.slow).text,
                     100 * modes.slow_share);
    } else if (summary->sample_count >= 10
               && summary->p75_ns - summary->p25_ns > 0.25 * summary->p50_ns) {
        im_case_warn(record, "noise",
                     "the middle half of the calls spreads from %s to %s; close other programs, or "
                     "on Linux pin cores with --cpus",
                     im_units_time(summary->p25_ns).text, im_units_time(summary->p75_ns).text);
    }
    free(samples);
}

static void warn_about_width(im_case *record, const im_group *group)
{
    const im_comparison *comparison = &record->comparison;
    double margin = im_ratio_margin(comparison->estimate);
    /* A gate that has decided wanted no more, and more time would not help `compare`. */
    bool wanted = !im_str_equal(group->stopped_by, "gate") && group->relation != IM_APART;
    if (wanted && comparison->made && comparison->verdict == IM_INCONCLUSIVE && isfinite(margin)
        && margin > group->precision) {
        im_case_warn(record, "noise",
                     "the ratio is known only to ±%.1f%%; raise --time or --repeats, or close "
                     "other programs",
                     100 * margin);
    }
}

/* The mean dissents if it lies well outside the verdict's interval, and any other figure if it has
 * clearly moved in a way that the verdict has not. */
static bool dissents(const im_figure *figure, const im_comparison *leading, double threshold)
{
    double factor = fmax(1 + threshold, NOTABLE_FACTOR);
    im_ratio r = figure->change.estimate;
    if (figure->metric->statistic == IM_MEAN) {
        return r.low > factor * leading->estimate.high || r.high < leading->estimate.low / factor;
    }
    return (r.low > factor && leading->verdict != IM_SLOWER)
        || (r.high < 1 / factor && leading->verdict != IM_FASTER);
}

static void warn_about_dissent(im_case *record, const im_group *group)
{
    static const im_statistic heard[] = {IM_MEAN, IM_P99, IM_LOAD, IM_FIRST_CALL, IM_PEAK};
    im_buffer story = {0};
    const char *first = NULL;
    for (size_t i = 0; i < IM_COUNT(heard); i++) {
        const im_figure *figure = im_case_figure(record, im_statistics[heard[i]].key);
        if (figure && figure->change.made
            && dissents(figure, &record->comparison, group->threshold)) {
            im_ratio r = figure->change.estimate;
            first = first ? first : figure->metric->key;
            im_buffer_separate(&story, ", ");
            im_buffer_printf(&story, "%s is %.2fx (%.2f to %.2f)", im_metric_words(figure->metric),
                             r.ratio, r.low, r.high);
        }
    }
    if (first) {
        im_case_warn(record, "figures_disagree",
                     "the verdict is about %s, but against %s %s; to gate on that, use "
                     "--fail-if-worse %s=PCT",
                     im_group_statistic(group) == IM_MEAN ? "the time per pass" : "the median call",
                     im_group_reference(group)->name, story.data, first);
    }
    im_buffer_free(&story);
}

static const char *precision_of(const im_case *record)
{
    return im_json_text(json_object_get(record->details, "runtime"), "precision", NULL);
}

static void warn_about_fairness(im_case *record, const im_group *group)
{
    const im_case *reference = im_group_reference(group);
    int64_t asked = im_json_int(record->params, "threads", 0);
    int64_t used = im_json_int(json_object_get(record->details, "runtime"), "threads", asked);
    if (asked && used != asked) {
        im_case_warn(record, "threads_differ",
                     "its runtime uses %lld thread%s where --threads asks for %lld; ask for that "
                     "many, so that every case has the same",
                     (long long)used, used == 1 ? "" : "s", (long long)asked);
    }
    if (record->comparison.made && precision_of(record) && precision_of(reference)
        && !im_str_equal(precision_of(record), precision_of(reference))) {
        im_case_warn(record, "precision_differs",
                     "it computes in %s where %s computes in %s, which changes both time and "
                     "outputs; to compare like with like, --set one precision for both",
                     precision_of(record), reference->name, precision_of(reference));
    }
}

void im_warn_about_samples(im_case *record, const im_group *group)
{
    size_t unsettled = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        unsettled += record->repeats[i].unsettled;
    }
    if (2 * unsettled > record->repeat_count) {
        im_case_warn(record, "unsettled",
                     "calls were still getting faster when warm-up ended; lengthen it, as in "
                     "--warmup 10s");
    }
    if (group->interval_ns > 0 && record->summary.p90_ns > group->interval_ns) {
        im_case_warn(record, "interval_missed",
                     "p90 is %s, so calls do not keep up with one every %s; lengthen --interval",
                     im_units_time(record->summary.p90_ns).text,
                     im_units_time(group->interval_ns).text);
    }
    warn_about_fairness(record, group);
    warn_about_dissent(record, group);
    /* Crowding explains a wide interval and an odd shape, and more time would mend neither. */
    if (im_warn_about_waiting(record, group)) {
        return;
    }
    warn_about_width(record, group);
    /* Different inputs take different times, which is no fault of the machine. */
    if (record->input_set_count == 1) {
        warn_about_shape(record);
    }
}
