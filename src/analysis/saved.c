#include "analysis/saved.h"

#include "analysis/analysis.h"
#include "analysis/figures.h"
#include "analysis/gate.h"

#include <math.h>

/* A file from before there were figures has the value only under the metric's alias. */
static void adopt(im_case *record, const im_case *saved, const im_metric *metric)
{
    const im_figure *figure = im_case_figure(saved, metric->key);
    double value = figure        ? figure->value
                 : metric->alias ? im_json_number(record->details, metric->alias, NAN)
                                 : NAN;
    if (metric->form != IM_STATISTIC && !isnan(value)) {
        im_figure_give(record, metric, value, figure ? figure->low : NAN,
                       figure ? figure->high : NAN);
    }
}

static void take_figures(im_case *record, im_case *saved, const im_metric *const *declared)
{
    for (size_t i = 0; im_metric_at(declared, i); i++) {
        adopt(record, saved, im_metric_at(declared, i));
    }
    size_t known = record->figure_count;
    for (im_figure *f = saved->figures; f < saved->figures + saved->figure_count; f++) {
        if (!im_case_figure(&(im_case){.figures = record->figures, .figure_count = known},
                            f->metric->key)) {
            *IM_PUSH(record->figures, record->figure_count) = *f;
            f->foreign = NULL;
        }
    }
}

static void keep_estimate(im_comparison *comparison, im_comparison saved, const im_metric *metric,
                          const im_group *group)
{
    if (comparison->made && saved.made) {
        comparison->estimate = saved.estimate;
        comparison->verdict = im_figure_verdict(metric, saved.estimate, group->threshold);
    }
}

static void keep_estimates(im_case *record, const im_case *saved, const im_group *group)
{
    const im_metric *leading = &im_statistics[im_group_statistic(group)];
    keep_estimate(&record->comparison, saved->comparison, leading, group);
    for (im_figure *f = record->figures; f < record->figures + record->figure_count; f++) {
        const im_figure *before = f->foreign ? NULL : im_case_figure(saved, f->metric->key);
        if (f->metric == leading && f == im_case_leading(record, group)) {
            f->change = record->comparison;
        } else if (before) {
            keep_estimate(&f->change, before->change, f->metric, group);
        }
    }
}

void im_analyse_saved(im_group *group, const im_metric *const *declared,
                      void (*restore)(im_case *record))
{
    im_case *saved = im_memdup(group->cases, group->case_count * sizeof *saved);
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        record->figures = NULL;
        record->figure_count = 0;
        im_summarise_case(record, group);
        take_figures(record, &saved[i], declared);
        if (restore) {
            restore(record);
        }
    }
    im_compare_figures(group);
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->relation == IM_APART) {
            keep_estimates(&group->cases[i], &saved[i], group);
        }
        im_case_clear_figures(&saved[i]);
    }
    free(saved);
}

void im_gather_gates(im_result *merged)
{
    const json_t *sources = json_object_get(merged->details, "sources");
    json_t *checks = json_array();
    for (size_t i = 0; i < json_array_size(sources); i++) {
        json_t *source = json_array_get(sources, i);
        json_array_extend(checks, json_object_get(json_object_get(source, "gate"), "checks"));
        json_object_del(source, "gate");
    }
    if (json_array_size(checks)) {
        im_gate_record(merged, json_incref(checks));
    }
    json_decref(checks);
}
