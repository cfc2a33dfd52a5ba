#include "analysis/apart.h"

#include "analysis/pairing.h"
#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>

/* A model can feel a neighbour this many times as strongly as the yardstick does. */
static const double MOST_SENSITIVITY = 2;
/* Changes that the yardstick cannot see, such as a neighbour's use of the shared cache. */
static const double UNSEEN_FACTOR = 1.03;
/* The yardstick says little about how another processor suits a model. */
static const double OTHER_HARDWARE_FACTOR = 2;
/* Below this share of a core, a case waits by its nature, as for a GPU. */
static const double COMPUTING_SHARE = 0.8;

/* The mean of one value for each repeat, and the square of its standard error. */
typedef struct {
    double mean;
    double variance;
    size_t count;
} level;

bool im_group_is_apart(const im_group *group)
{
    return json_object_get(group->details, "apart") != NULL;
}

static double log_time(const im_repeat *repeat)
{
    return im_repeat_log_ratio(repeat, NULL);
}

static double log_yardstick(const im_repeat *repeat)
{
    return log(im_stats_median(repeat->yardstick_ns, repeat->yardstick_count));
}

static level level_of(const im_case *record, double (*value_of)(const im_repeat *))
{
    double *values = im_alloc(record->repeat_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        values[count] = value_of(&record->repeats[i]);
        count += isfinite(values[count]) != 0;
    }
    double deviation = im_stats_deviation(values, count);
    level found = {im_stats_mean(values, count), deviation * deviation / (double)count, count};
    free(values);
    return found;
}

/* Half the width of Welch's interval for the difference of two levels. */
static double reach_of(level a, level b, double confidence)
{
    double variance = a.variance + b.variance;
    if (!(variance > 0)) {
        return variance;
    }
    double freedom = variance * variance
                   / (a.variance * a.variance / (double)(a.count - 1)
                      + b.variance * b.variance / (double)(b.count - 1));
    return im_student_critical(confidence, (size_t)fmax(1, freedom)) * sqrt(variance);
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

im_machine_change im_machine_change_of(const im_case *record, const im_case *reference,
                                       const im_group *group)
{
    double ours = cores_used(record);
    double theirs = cores_used(reference);
    bool telling = group->interval_ns == 0 && fmin(ours, theirs) > 0
                && fmax(ours, theirs) >= COMPUTING_SHARE
                && json_equal(json_object_get(record->params, "threads"),
                              json_object_get(reference->params, "threads"))
                       == (json_object_get(record->params, "threads") != NULL);
    return (im_machine_change){
        exp(level_of(record, log_yardstick).mean - level_of(reference, log_yardstick).mean),
        telling ? theirs / ours : 1};
}

im_comparison im_compare_apart(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    level ours = level_of(record, log_time);
    level theirs = level_of(reference, log_time);
    im_machine_change machine = im_machine_change_of(record, reference, group);
    bool known = im_json_flag(json_object_get(group->details, "apart"), "same_hardware")
              && isfinite(machine.speed);
    double speed = isfinite(machine.speed) ? MOST_SENSITIVITY * log(machine.speed) : 0;
    double waiting = log(machine.waiting);
    double centre = ours.mean - theirs.mean;
    double reach =
        reach_of(ours, theirs, group->level) + log(known ? UNSEEN_FACTOR : OTHER_HARDWARE_FACTOR);
    im_ratio estimate = {exp(centre), exp(centre - reach - fmax(speed, 0) - fmax(waiting, 0)),
                         exp(centre + reach - fmin(speed, 0) - fmin(waiting, 0))};
    size_t count = IM_MIN(ours.count, theirs.count);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}
