#include "analysis/apart.h"

#include "analysis/pairing.h"
#include "base/memory.h"
#include "stats/summary.h"

#include <math.h>
#include <strings.h>

/* A model feels a change of the machine between not at all, if it waits for memory or a GPU, and
 * this many times as strongly as the yardstick does. */
static const double MOST_SENSITIVITY = 1.5;
/* Changes that the yardstick cannot see, such as a neighbour's use of the shared cache. */
static const double UNSEEN_FACTOR = 1.03;
/* The yardstick says little about how another processor suits a model. */
static const double OTHER_HARDWARE_FACTOR = 2;
/* Below this share of a core, a case waits by its nature, as for a GPU. */
static const double COMPUTING_SHARE = 0.8;

enum {
    FEWEST_SLICES = 30
};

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

static double log_time_in_yardsticks(const im_repeat *repeat)
{
    return log_time(repeat) - log_yardstick(repeat);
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

static bool computes_on_cpu(const im_case *record, const im_group *group)
{
    const char *device = im_json_text(json_object_get(record->details, "runtime"), "device", "cpu");
    return group->interval_ns == 0 && strcasecmp(device, "cpu") == 0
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
        exp(level_of(record, log_yardstick).mean - level_of(reference, log_yardstick).mean),
        telling ? waiting : 1};
}

/* Sums of squares and products of the slices' log times and the yardstick's, about their means. */
typedef struct {
    double yardstick, both, time;
    size_t count;
} moments;

static void add_moments(const im_case *record, moments *sums)
{
    moments raw = {0};
    double x_sum = 0;
    double y_sum = 0;
    for (const im_repeat *r = record->repeats; r < record->repeats + record->repeat_count; r++) {
        const double *samples = r->whole.samples_ns;
        for (size_t i = 0; i < IM_MIN(r->slice_count, r->yardstick_count); i++) {
            double x = log(r->yardstick_ns[i]);
            double y = log(im_stats_median(samples, r->slices[i].sample_count));
            samples += r->slices[i].sample_count;
            raw =
                (moments){raw.yardstick + x * x, raw.both + x * y, raw.time + y * y, raw.count + 1};
            x_sum += x;
            y_sum += y;
        }
    }
    sums->yardstick += raw.yardstick - x_sum * x_sum / (double)raw.count;
    sums->both += raw.both - x_sum * y_sum / (double)raw.count;
    sums->time += raw.time - y_sum * y_sum / (double)raw.count;
    sums->count += raw.count;
}

/* How strongly the cases are seen to have followed the yardstick within their own runs. The
 * yardstick's own noise only flattens this slope, so it errs low. */
static double least_sensitivity(const im_case *record, const im_case *reference)
{
    moments sums = {0};
    add_moments(record, &sums);
    add_moments(reference, &sums);
    double slope = sums.both / sums.yardstick;
    double error = sqrt((sums.time - slope * sums.both) / sums.yardstick / (double)sums.count);
    bool seen = sums.count >= FEWEST_SLICES && sums.yardstick > 1e-6 && slope > 3 * error;
    return seen ? fmin(slope - 3 * error, 1) : 0;
}

im_comparison im_compare_apart(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    im_machine_change machine = im_machine_change_of(record, reference, group);
    bool known = im_json_flag(json_object_get(group->details, "apart"), "same_hardware")
              && isfinite(machine.speed);
    bool corrected = known && computes_on_cpu(record, group) && computes_on_cpu(reference, group);
    level ours = level_of(record, corrected ? log_time_in_yardsticks : log_time);
    level theirs = level_of(reference, corrected ? log_time_in_yardsticks : log_time);
    double centre = ours.mean - theirs.mean;
    double reach = reach_of(ours, theirs, group->level);

    double measured = level_of(record, log_time).mean - level_of(reference, log_time).mean;
    double if_unfelt =
        corrected ? measured - least_sensitivity(record, reference) * log(machine.speed) : measured;
    double if_felt = measured - MOST_SENSITIVITY * log(machine.speed);
    double unseen = log(known ? UNSEEN_FACTOR : OTHER_HARDWARE_FACTOR);
    double waiting = log(machine.waiting);
    double low = fmin(centre - reach, fmin(if_unfelt, if_felt)) - unseen - fmax(waiting, 0);
    double high = fmax(centre + reach, fmax(if_unfelt, if_felt)) + unseen - fmin(waiting, 0);
    im_ratio estimate = {exp(centre), isnan(reach) ? NAN : exp(low),
                         isnan(reach) ? NAN : exp(high)};
    size_t count = IM_MIN(ours.count, theirs.count);
    return (im_comparison){count > 0, estimate, im_ratio_verdict(estimate, group->threshold),
                           count};
}
