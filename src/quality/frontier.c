#include "quality/frontier.h"

#include "analysis/fastest.h"

#include <math.h>

bool im_quality_is_known(const im_case *record)
{
    return record->status == IM_STATUS_OK
        && json_is_object(json_object_get(record->details, "quality"));
}

static bool all_have(const im_group *group, im_measure_id measure)
{
    const im_metric *metric = &im_quality_metrics[measure];
    size_t count = 0;
    size_t having = 0;
    for (const im_case *each = group->cases; each < group->cases + group->case_count; each++) {
        if (im_quality_is_known(each) && (!metric->applies || metric->applies(each))) {
            count++;
            having += im_case_figure(each, metric->key) != NULL;
        }
    }
    return count && having == count;
}

/* Perplexity can fall by luck, where the divergence from the reference cannot. */
const im_metric *im_quality_leading(const im_group *group)
{
    if (all_have(group, IM_PERPLEXITY) && all_have(group, IM_KL_DIVERGENCE)) {
        return &im_quality_metrics[IM_KL_DIVERGENCE];
    }
    for (im_measure_id measure = 0; measure < IM_MEASURE_COUNT; measure++) {
        if (all_have(group, measure)) {
            return &im_quality_metrics[measure];
        }
    }
    return NULL;
}

double im_quality_value(const im_case *record, const im_metric *metric)
{
    return !metric->applies || metric->applies(record) ? im_case_value(record, metric->key)
         : metric == &im_quality_metrics[IM_SNR]       ? INFINITY
                                                       : metric->better == IM_HIGHER_IS_BETTER;
}

double im_case_file_bytes(const im_case *record)
{
    return im_json_number(json_object_get(record->details, "artifact"), "bytes", NAN);
}

/* 1 if the first is clearly less, -1 if it is clearly more, else 0. */
static int lead(double ours, double theirs, double threshold)
{
    return (ours * (1 + threshold) < theirs) - (theirs * (1 + threshold) < ours);
}

static bool beats(const im_case *a, const im_case *b, const im_group *group,
                  const im_metric *quality)
{
    double margin = group->threshold;
    double sign = quality->better == IM_HIGHER_IS_BETTER ? -1 : 1;
    int time = lead(im_relative_time(a).ratio, im_relative_time(b).ratio, margin);
    const int leads[] = {
        time > 0 ? im_is_surely_faster(a, b, group) : time,
        lead(a->peak_bytes, b->peak_bytes, margin),
        lead(im_case_file_bytes(a), im_case_file_bytes(b), margin),
        lead(sign * im_quality_value(a, quality), sign * im_quality_value(b, quality), 0)};
    bool better = false;
    bool worse = false;
    for (size_t i = 0; i < IM_COUNT(leads); i++) {
        better |= leads[i] > 0;
        worse |= leads[i] < 0;
    }
    return better && !worse;
}

const im_case *im_quality_beaten_by(const im_case *record, const im_group *group)
{
    const im_metric *quality = im_quality_leading(group);
    for (size_t i = 0; quality && i < group->case_count; i++) {
        const im_case *other = &group->cases[i];
        if (im_quality_is_known(other) && beats(other, record, group, quality)) {
            return other;
        }
    }
    return NULL;
}
