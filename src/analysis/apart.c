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

/* The mean of one value for each repeat, and the sum of their squared distances from it. */
typedef struct {
    double mean;
    double squares;
    size_t count;
} level;

bool im_group_is_apart(const im_group *group)
{
    return json_object_get(group->details, "apart") != NULL;
}

/* Of the log time and the log of the yardstick's, with these weights. */
static level level_of(const im_case *record, double time_weight, double yardstick_weight)
{
    double *values = im_alloc(record->repeat_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < record->repeat_count; i++) {
        const im_repeat *repeat = &record->repeats[i];
        values[count] = time_weight * im_repeat_log_ratio(repeat, NULL);
        if (yardstick_weight != 0) {
            values[count] += yardstick_weight
                           * log(im_stats_median(repeat->yardstick_ns, repeat->yardstick_count));
        }
        count += isfinite(values[count]) != 0;
    }
    double deviation = count > 1 ? im_stats_deviation(values, count) : 0;
    level found = {im_stats_mean(values, count), deviation * deviation * ((double)count - 1),
                   count};
    free(values);
    return found;
}

/* Half the width of Student's interval for the difference of two levels. */
static double reach_of(level a, level b, double confidence)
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
    return (im_machine_change){exp(level_of(record, 0, 1).mean - level_of(reference, 0, 1).mean),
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

/* By what power of the yardstick's change a case's time changes. */
typedef struct {
    double least;
    double likely;
} sensitivity;

/* From how the cases followed the yardstick within their own runs. The yardstick's own noise
 * flattens that slope, so it is evidence only of how much they feel at least. */
static sensitivity sensitivity_of(const im_case *record, const im_case *reference)
{
    moments sums = {0};
    add_moments(record, &sums);
    add_moments(reference, &sums);
    double slope = sums.both / sums.yardstick;
    double error = sqrt((sums.time - slope * sums.both) / sums.yardstick / (double)sums.count);
    bool seen = sums.count >= FEWEST_SLICES && sums.yardstick > 1e-6 && slope > 3 * error;
    return seen ? (sensitivity){fmin(slope - 3 * error, 1), fmin(fmax(slope, 1), MOST_SENSITIVITY)}
                : (sensitivity){0, 1};
}

im_comparison im_compare_apart(const im_case *record, const im_case *reference,
                               const im_group *group)
{
    im_machine_change machine = im_machine_change_of(record, reference, group);
    bool known = im_json_flag(json_object_get(group->details, "apart"), "same_hardware")
              && isfinite(machine.speed);
    bool corrected = known && computes_on_cpu(record, group) && computes_on_cpu(reference, group);
    sensitivity felt = corrected ? sensitivity_of(record, reference) : (sensitivity){0, 0};
    level ours = level_of(record, 1, -felt.likely);
    level theirs = level_of(reference, 1, -felt.likely);
    double centre = ours.mean - theirs.mean;
    double reach = reach_of(ours, theirs, group->level);

    double measured = level_of(record, 1, 0).mean - level_of(reference, 1, 0).mean;
    double shift = isfinite(machine.speed) ? log(machine.speed) : 0;
    double if_unfelt = measured - felt.least * shift;
    double if_felt = measured - MOST_SENSITIVITY * shift;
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
