#include "analysis/apart.h"

#include <math.h>

/* Changes that nothing here can see, such as another virtual machine's use of the shared cache. */
static const double UNSEEN_FACTOR = 1.03;
/* What other programs on every core may cost a model, through the shared cache and the memory bus,
 * without the yardstick feeling it. */
static const double FULL_LOAD_FACTOR = 1.5;
/* The yardstick says little about how another processor suits a model. */
static const double OTHER_HARDWARE_FACTOR = 2;
/* Below this share of a core, a case waits by its nature, as for a GPU. */
static const double COMPUTING_SHARE = 0.8;

/* Half the width of Student's interval for the difference of two levels. */
static double reach_of(im_level a, im_level b, double confidence)
{
    if (a.count == 0 || b.count == 0 || a.count + b.count < 3) {
        return NAN;
    }
    size_t freedom = a.count + b.count - 2;
    double variance = (a.squares + b.squares) / (double)freedom;
    return im_student_critical(confidence, freedom)
         * sqrt(variance / (double)a.count + variance / (double)b.count);
}

/* How many cores the case kept busy while it was timed. */
static double cores_used(const im_case *record)
{
    double wall_ns = 0;
    double cpu_ns = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        const im_series *series = &record->repeats[i].whole;
        for (size_t j = 0; j < series->sample_count; j++) {
            wall_ns += series->samples_ns[j] * (double)record->calls_per_sample;
        }
        cpu_ns += record->repeats[i].cpu_ns;
    }
    return cpu_ns / wall_ns;
}

static bool computes_on_cpu(const im_case *record, const im_group *group)
{
    return group->interval_ns == 0 && im_case_is_on_cpu(record)
        && cores_used(record) >= COMPUTING_SHARE;
}

im_machine_change im_machine_change_of(const im_case *record, const im_case *reference,
                                       const im_group *group)
{
    double waiting = cores_used(reference) / cores_used(record);
    bool telling =
        (computes_on_cpu(record, group) || computes_on_cpu(reference, group))
        && im_json_int(record->params, "threads", 1) == im_json_int(reference->params, "threads", 1)
        && isfinite(log(waiting));
    return (im_machine_change){
        exp(im_level_of(record, 0, 1).mean - im_level_of(reference, 0, 1).mean),
        telling ? waiting : 1, record->other_load - reference->other_load};
}

/* Neighbours only add time, so the fastest calls are those that they touched least. One run may
 * have had no calm moment, so their change is taken as it is or corrected by the yardstick's at its
 * best, whichever is nearer to `centre`. NaN where a call may merely have had the easiest input. */
static double change_at_best(const im_case *record, const im_case *reference, double power,
                             double centre)
{
    double plain = log(record->summary.min_ns / reference->summary.min_ns);
    double corrected = plain - power * (im_level_at_best(record) - im_level_at_best(reference));
    if (record->input_set_count != 1 || reference->input_set_count != 1 || !isfinite(plain)) {
        return NAN;
    }
    return fabs(corrected - centre) < fabs(plain - centre) ? corrected : plain;
}

im_allowance im_allowance_for(const im_case *record, const im_case *reference,
                              const im_group *group)
{
    im_machine_change machine = im_machine_change_of(record, reference, group);
    bool known = group->same_hardware && isfinite(machine.speed);
    bool corrected = known && computes_on_cpu(record, group) && computes_on_cpu(reference, group);
    double shift = isfinite(machine.speed) ? log(machine.speed) : 0;
    double unseen = log(known ? UNSEEN_FACTOR : OTHER_HARDWARE_FACTOR);
    double waiting = log(machine.waiting);
    double crowding = isnan(machine.load) ? 0 : machine.load * log(FULL_LOAD_FACTOR);
    return (im_allowance){corrected, shift,
                          corrected ? im_sensitivity_of(record, reference, shift)
                                    : im_sensitivity_unknown,
                          unseen + fmax(waiting, 0) + fmax(crowding, 0),
                          unseen - fmin(waiting, 0) - fmin(crowding, 0)};
}

/* The logarithms of a ratio. */
typedef struct {
    im_level ours, theirs; /* whose spreads give the interval */
    double measured;
    double centre;  /* corrected for the machine */
    double at_best; /* may be NaN */
} evidence;

static evidence of_medians(const im_case *record, const im_case *reference, const im_allowance *a)
{
    evidence e = {im_level_of(record, 1, -a->felt.likely),
                  im_level_of(reference, 1, -a->felt.likely),
                  .measured = im_level_of(record, 1, 0).mean - im_level_of(reference, 1, 0).mean};
    e.centre = e.ours.mean - e.theirs.mean;
    e.at_best = a->corrected ? change_at_best(record, reference, a->felt.likely, e.centre) : NAN;
    return e;
}

static double log_ratio(const im_case *record, const im_case *reference, im_statistic statistic)
{
    const char *key = im_statistics[statistic].key;
    return log(im_case_value(record, key) / im_case_value(reference, key));
}

/* As much of the median's change as the fastest calls put in doubt is in doubt here too. */
static evidence of_blocks(const im_case *record, const im_case *reference, im_statistic statistic,
                          const im_allowance *a)
{
    double measured = log_ratio(record, reference, statistic);
    double median = log_ratio(record, reference, IM_P50);
    double machine = a->felt.likely * a->shift;
    double at_best =
        a->corrected ? change_at_best(record, reference, a->felt.likely, median - machine) : NAN;
    return (evidence){im_block_level(record, statistic), im_block_level(reference, statistic),
                      measured, measured - machine, at_best + measured - median};
}

im_comparison im_compare_apart(const im_case *record, const im_case *reference,
                               const im_group *group, im_statistic statistic,
                               const im_allowance *allowance)
{
    im_allowance a = *allowance;
    if (statistic == IM_PEAK) {
        a = (im_allowance){.down = log(UNSEEN_FACTOR), .up = log(UNSEEN_FACTOR)};
    } else if (statistic == IM_LOAD || statistic == IM_FIRST_CALL) {
        a.corrected = false;
        a.felt = im_sensitivity_unknown;
    }
    evidence e = statistic == IM_P50 ? of_medians(record, reference, &a)
                                     : of_blocks(record, reference, statistic, &a);
    double reach = reach_of(e.ours, e.theirs, group->level);
    double if_unfelt = e.measured - a.felt.least * a.shift;
    double if_felt = e.measured - a.felt.most * a.shift;
    double low = fmin(fmin(e.centre - reach, e.at_best), fmin(if_unfelt, if_felt)) - a.down;
    double high = fmax(fmax(e.centre + reach, e.at_best), fmax(if_unfelt, if_felt)) + a.up;
    im_ratio estimate = {exp(e.centre), isnan(reach) ? NAN : exp(low),
                         isnan(reach) ? NAN : exp(high)};
    size_t count = IM_MIN(e.ours.count, e.theirs.count);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}
