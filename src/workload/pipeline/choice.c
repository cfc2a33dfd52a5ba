#include "workload/pipeline/choice.h"

#include "base/str.h"
#include "base/units.h"
#include "stats/shape.h"
#include "stats/summary.h"

#include <math.h>

/* An unsteady placement is judged by its slow calls, and is charged the spread between its slow and
 * its fast ones on top, up to this factor. */
static const double MOST_CHARGE = 2;
/* Without two clear modes, a p90 this far above the median is as unsteady. */
static const double LONG_TAIL = 2;

typedef struct {
    size_t index;
    double typical_ns;
    double cost; /* infinite for one that cannot be chosen */
    bool unsteady;
    im_modes modes;
} candidate;

static candidate weigh(const im_group *group, size_t index)
{
    const im_case *record = &group->cases[index];
    const im_case *reference = im_group_reference(group);
    candidate c = {index, INFINITY, INFINITY, false, {0, 0, 0}};
    if (record->status != IM_STATUS_OK
        || (im_case_has_warning(record, "nonfinite_outputs")
            && !im_case_has_warning(reference, "nonfinite_outputs"))) {
        return c;
    }
    size_t count = 0;
    double *samples = im_case_samples(record, IM_WHOLE_CALL, &count);
    im_stats_sort(samples, count);
    c.unsteady = im_stats_two_modes(samples, count, &c.modes);
    free(samples);
    const im_summary *summary = &record->summary;
    if (!c.unsteady && im_summary_supports(summary, 0.95)
        && summary->p90_ns > LONG_TAIL * summary->p50_ns) {
        c.unsteady = true;
        c.modes = (im_modes){summary->p50_ns, summary->p90_ns, 0.1};
    }
    /* The paired ratio is free of the machine's drift, but says little of a mix of two modes. */
    bool paired =
        record->comparison.made && !c.unsteady && !im_case_has_warning(reference, "two_modes");
    c.typical_ns = c.unsteady ? c.modes.fast
                 : paired     ? record->comparison.estimate.ratio * reference->summary.p50_ns
                              : record->summary.p50_ns;
    c.cost =
        c.unsteady ? c.modes.slow * fmin(c.modes.slow / c.modes.fast, MOST_CHARGE) : c.typical_ns;
    return c;
}

static json_t *reason_for(const im_group *group, candidate best, candidate fastest)
{
    if (fastest.index == best.index) {
        return json_string("the fastest");
    }
    const char *rival = group->cases[fastest.index].name;
    return fastest.unsteady ? json_sprintf("%s is unsteady, from %s to %s", rival,
                                           im_units_time(fastest.modes.fast).text,
                                           im_units_time(fastest.modes.slow).text)
                            : json_sprintf("listed before %s, which is not clearly faster", rival);
}

size_t im_pipeline_choose(im_group *group)
{
    candidate best = {SIZE_MAX, INFINITY, INFINITY, false, {0, 0, 0}};
    candidate fastest = best;
    for (size_t i = 0; i < group->case_count; i++) {
        candidate c = weigh(group, i);
        best = c.cost * (1 + group->threshold) < best.cost ? c : best;
        fastest = c.typical_ns < fastest.typical_ns ? c : fastest;
    }
    if (best.index != SIZE_MAX) {
        im_json_set_text(group->details, "chosen", group->cases[best.index].name);
        json_object_set_new(group->details, "reason", reason_for(group, best, fastest));
    }
    return best.index;
}
