#include "workload/capacity/estimate.h"

#include <math.h>

/* Caches and cores have cooled by then. */
static const double LEAST_IDLE_NS = 20e6;
/* An aim leaves this much of the limit unused, but gives up between these shares of the rate. */
static const double AIMED_STRAIN = 0.96;
static const double LEAST_AIM = 0.93;
static const double MOST_AIM = 0.98;
static const double AFTER_MISS = 0.96;
/* How far a fresh run's arrivals may move its response times, although its draw is typical. */
static const double LUCK_FACTOR = 1.1;
/* One trial says little about a rate further from its own than this. */
static const double FURTHEST_FACTOR = 4;

double im_estimate_idle_ns(const im_setting *setting, const im_goal *goal)
{
    double ns = 0;
    for (size_t i = 0; i < goal->count; i++) {
        ns = fmax(ns, goal->bounds[i].ns);
    }
    return fmax(LEAST_IDLE_NS, ns + im_times_percentile(setting->calls[0], 0.99));
}

/* The simulated strain at which the real one would be 1. */
static double calibration(const im_setting *seen, const im_load *tried, const im_trial *trial,
                          const im_goal *goal)
{
    double ratio = im_forecast_strain(seen, tried, goal) / im_goal_strain(goal, trial->response);
    return trial->overrun ? 1 : fmax(0.5, fmin(ratio, 1.2));
}

/* Over the parts that were served, since an attempt may end early. */
static double calibration_by(const im_attempt *attempt, const im_setting *seen, const im_goal *goal)
{
    im_load tried = attempt->load;
    tried.parts = attempt->part_count;
    return calibration(seen, &tried, &attempt->all, goal);
}

double im_estimate_capacity(const im_setting *setting, const im_load *tried, const im_trial *trial,
                            const im_load *asked, const im_goal *goal)
{
    const im_setting seen = im_setting_as_in(setting, trial);
    return im_forecast_rate(&seen, asked, goal, calibration(&seen, tried, trial, goal));
}

double im_estimate_aim(const im_attempt *last, const im_load *next, const im_load *long_run,
                       const im_goal *goal, im_misses misses)
{
    const im_setting *setting = last->setting;
    const im_load *asked = next ? next : long_run;
    double most = calibration_by(last, setting, goal);
    double edge = im_forecast_rate(setting, asked, goal, most);
    double inside = im_forecast_rate(setting, asked, goal, AIMED_STRAIN * most);
    double aim = fmax(LEAST_AIM * edge, fmin(inside, MOST_AIM * edge));
    double again = fmax((double)misses.in_a_row - 1, 0);
    aim = fmin(aim, AFTER_MISS * misses.lowest_rate) * pow(AFTER_MISS, again * again);
    return fmax(aim, fmax(last->load.rate / FURTHEST_FACTOR, im_setting_trickle(setting)));
}

static double near_to(double rate, double capacity)
{
    return fmax(rate / FURTHEST_FACTOR, fmin(capacity, rate * FURTHEST_FACTOR));
}

/* The time of one crew's calls, over what calls of the same sizes took in all crews. */
static double pace_of(const im_trial *own, const im_trial *all)
{
    double own_ns = 0;
    double usual_ns = 0;
    for (size_t i = 0; i < IM_MOST_BATCH_SHAPES; i++) {
        if (own->calls[i].count) {
            own_ns += (double)own->calls[i].count * im_times_mean(own->calls[i]);
            usual_ns += (double)own->calls[i].count * im_times_mean(all->calls[i]);
        }
    }
    return own_ns / usual_ns;
}

/* By which the crews' own capacities put their mean in doubt. Those may all rest on the same few
 * full batches, but a capacity varies at least as much as the pace of the calls does. */
static double spread_factor(const im_attempt *kept, const im_load *long_run, const im_goal *goal)
{
    double *logs = im_alloc(kept->part_count, sizeof *logs);
    double *paces = im_alloc(kept->part_count, sizeof *paces);
    double rate = kept->load.rate;
    for (size_t i = 0; i < kept->part_count; i++) {
        const im_trial *trial = &kept->parts[i].trial;
        logs[i] = log(im_trial_rate(trial));
        paces[i] = log(pace_of(trial, &kept->all));
        if (rate > 0) {
            const im_load own = im_load_part(&kept->load, i);
            logs[i] = log(
                near_to(rate, im_estimate_capacity(kept->setting, &own, trial, long_run, goal)));
        }
    }
    im_ratio spread = im_ratio_estimate(logs, kept->part_count, 0.95);
    im_ratio pace = im_ratio_estimate(paces, kept->part_count, 0.95);
    free(logs);
    free(paces);
    return fmax(spread.high / spread.ratio, pace.high / pace.ratio);
}

/* The rate at which an attempt would have kept the goal with bad luck, or with good. */
static double capacity_by_luck(const im_attempt *attempt, double luck, const im_load *long_run,
                               const im_goal *goal)
{
    const im_setting seen = im_setting_as_in(attempt->setting, &attempt->all);
    return im_forecast_rate(&seen, long_run, goal, luck * calibration_by(attempt, &seen, goal));
}

/* The attempt that was kept may have had the machine's calmest minute, so the lower end is also one
 * that the setting's other attempts would have kept. */
static double least_of_attempts(const im_contender *c, const im_attempt *kept,
                                const im_load *long_run, const im_goal *goal)
{
    double least = INFINITY;
    for (size_t i = 0; i < c->attempt_count; i++) {
        const im_attempt *other = c->attempts[i];
        if (other != kept && other->setting == kept->setting && other->all.response.count) {
            least = fmin(least, capacity_by_luck(other, 1 / LUCK_FACTOR, long_run, goal));
        }
    }
    return near_to(kept->load.rate, least);
}

im_ratio im_estimate_interval(const im_contender *contender, const im_attempt *kept,
                              const im_load *long_run, const im_goal *goal)
{
    double factor = spread_factor(kept, long_run, goal);
    double rate = kept->load.rate;
    if (rate == 0) {
        return im_ratio_scaled((im_ratio){1, 1 / factor, factor}, im_trial_rate(&kept->all));
    }
    double unlucky = near_to(rate, capacity_by_luck(kept, 1 / LUCK_FACTOR, long_run, goal));
    double low = fmin(rate, unlucky) / factor;
    double least = least_of_attempts(contender, kept, long_run, goal);
    /* One crew gives no interval, and `low` is then NaN. */
    return (im_ratio){rate, least < low ? least : low,
                      fmax(rate, capacity_by_luck(kept, LUCK_FACTOR, long_run, goal)) * factor};
}
