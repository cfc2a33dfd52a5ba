#include "analysis/figures.h"

#include "analysis/apart.h"
#include "analysis/pairing.h"

#include <math.h>

static const im_figure *basis_of(const im_case *record, const im_metric *metric)
{
    const im_case *phase = im_case_phase(record, metric->phase);
    return phase && (metric->form == IM_RATE || metric->form == IM_COST)
             ? im_case_figure(phase, im_statistics[metric->statistic].key)
             : NULL;
}

/* Bounds about `value`, as far from it as those of the time that it comes from. */
static im_ratio following(const im_metric *metric, double value, im_ratio time)
{
    im_ratio shape = metric->form == IM_RATE ? im_ratio_inverse(time) : time;
    return im_ratio_scaled(shape, value / shape.ratio);
}

void im_figure_give(im_case *record, const im_metric *metric, double value, double low, double high)
{
    const im_figure *basis = basis_of(record, metric);
    im_ratio bounds =
        basis ? following(metric, value, (im_ratio){basis->value, basis->low, basis->high})
              : (im_ratio){value, low, high};
    im_figure *figure = (im_figure *)im_case_figure(record, metric->key);
    if (isfinite(value)) {
        figure = figure ? figure : IM_PUSH(record->figures, record->figure_count);
        free(figure->foreign);
        *figure =
            (im_figure){.metric = metric, .value = value, .low = bounds.low, .high = bounds.high};
    }
    if (metric->alias) {
        im_json_set_number(record->details, metric->alias, value);
    }
}

void im_figure_derive(im_case *record, const im_metric *metric, double amount)
{
    const im_figure *basis = basis_of(record, metric);
    /* A coarse clock can time a call as 0. */
    double seconds = !basis ? NAN : basis->value > 0 ? basis->value / 1e3 : 1e-9;
    im_figure_give(record, metric, metric->form == IM_RATE ? amount / seconds : seconds / amount,
                   NAN, NAN);
}

im_verdict im_figure_verdict(const im_metric *metric, im_ratio estimate, double threshold)
{
    im_verdict verdict = im_ratio_verdict(
        metric->better == IM_HIGHER_IS_BETTER ? im_ratio_inverse(estimate) : estimate, threshold);
    return metric->better == IM_NEITHER_IS_BETTER && verdict != IM_SAME ? IM_INCONCLUSIVE : verdict;
}

/* The two intervals are taken as independent. They hold nothing of a change of the machine, so
 * cases that were measured apart get none. */
static im_ratio given_ratio(const im_figure *ours, const im_figure *theirs, const im_group *group)
{
    double ratio = ours->value / theirs->value;
    double down = hypot(log(ours->value / ours->low), log(theirs->high / theirs->value));
    double up = hypot(log(ours->high / ours->value), log(theirs->value / theirs->low));
    return group->relation == IM_APART || !isfinite(down + up)
             ? (im_ratio){ratio, NAN, NAN}
             : (im_ratio){ratio, ratio / exp(down), ratio * exp(up)};
}

/* A figure's statistic comes before it, and so has been compared already. */
static im_comparison change_of(const im_figure *ours, const im_case *record,
                               const im_case *reference, const im_group *group,
                               const im_allowance *allowance)
{
    const im_metric *metric = ours->metric;
    const im_figure *theirs = im_case_figure(reference, metric->key);
    const im_figure *basis = basis_of(record, metric);
    const im_figure *their_basis = basis_of(reference, metric);
    const im_figure *paired = metric->difference && group->relation != IM_APART
                                ? im_case_figure(record, metric->difference)
                                : NULL;
    im_comparison change = {0};
    if (theirs && metric->form == IM_STATISTIC) {
        change = group->relation == IM_APART
                   ? im_compare_apart(record, reference, group, metric->statistic, allowance)
                   : im_compare_statistic(record, reference, group, metric->statistic);
    } else if (theirs && basis && their_basis) {
        double power = metric->form == IM_RATE ? -1 : 1;
        double amounts =
            ours->value / theirs->value / pow(basis->value / their_basis->value, power);
        change = basis->change;
        change.estimate =
            following(metric, amounts * pow(change.estimate.ratio, power), change.estimate);
    } else if (theirs && paired) {
        change = (im_comparison){
            .made = true,
            .estimate = {ours->value / theirs->value,
                         paired->low < -theirs->value ? 0 : 1 + paired->low / theirs->value,
                         1 + paired->high / theirs->value}};
    } else if (theirs && !(metric->is_signed && fmin(ours->value, theirs->value) <= 0)) {
        change = (im_comparison){.made = true, .estimate = given_ratio(ours, theirs, group)};
    }
    change.verdict = im_figure_verdict(metric, change.estimate, group->threshold);
    return change.made && isfinite(change.estimate.ratio) ? change : (im_comparison){0};
}

static void compare_case(im_case *record, const im_case *reference, const im_group *group)
{
    bool rival =
        record->status == IM_STATUS_OK && record != reference && group->relation != IM_PARTS;
    const im_allowance allowance = rival && group->relation == IM_APART
                                     ? im_allowance_for(record, reference, group)
                                     : (im_allowance){0};
    for (size_t i = 0; rival && i < record->phase_count; i++) {
        const im_case *theirs = im_case_phase(reference, record->phases[i].name);
        if (theirs) {
            compare_case(&record->phases[i], theirs, group);
        }
    }
    for (im_figure *f = record->figures; f < record->figures + record->figure_count; f++) {
        /* Only the program that knew a foreign metric could compare it as it should be. */
        if (!(rival && f->foreign && f->change.made)) {
            f->change =
                rival ? change_of(f, record, reference, group, &allowance) : (im_comparison){0};
        }
    }
    const im_figure *leading = im_case_leading(record, group);
    record->comparison = leading ? leading->change : (im_comparison){0};
    if (record->comparison.made && leading->metric->better == IM_HIGHER_IS_BETTER) {
        record->comparison.estimate = im_ratio_inverse(leading->change.estimate);
    }
}

void im_compare_figures(im_group *group)
{
    const im_case *reference = im_group_reference(group);
    for (size_t i = 0; i < group->case_count; i++) {
        compare_case(&group->cases[i], reference, group);
    }
}
