#include "workload/capacity/estimate.h"

#include <math.h>

/* Caches and cores have cooled by then. */
static const double LEAST_IDLE_NS = 20e6;
/* An aim leaves this much of the limit unused, but gives up between these shares of the rate. */
static const double AIMED_STRAIN = 0.95;
static const double LEAST_AIM = 0.85;
static const double MOST_AIM = 0.985;
static const double AFTER_FAILURE = 0.95;
/* One trial says little about a rate further from its own than this. */
static const double FURTHEST_FACTOR = 4;

double im_estimate_idle_ns(const im_setting *setting, const im_goal *goal)
{
    double ns = 0;
    for (size_t i = 0; i < goal->count; i++) {
        ns = fmax(ns, goal->bounds[i].ns);
    }
    return fmax(LEAST_IDLE_NS, 2 * (ns + im_times_percentile(setting->calls[0], 0.99)));
}

/* The simulated strain at which the real one would be 1. */
static double calibration(const im_setting *seen, const im_load *tried, const im_trial *trial,
                          const im_goal *goal)
{
    double ratio = im_forecast_strain(seen, tried, goal) / im_goal_strain(goal, trial->response);
    return trial->overrun ? 1 : fmax(0.5, fmin(ratio, 1.2));
}

double im_estimate_capacity(const im_setting *setting, const im_load *tried, const im_trial *trial,
                            const im_load *asked, const im_goal *goal)
{
    const im_setting seen = im_setting_as_in(setting, trial);
    return im_forecast_rate(&seen, asked, goal, calibration(&seen, tried, trial, goal));
}

double im_estimate_aim(const im_attempt *last, const im_load *next, const im_load *long_run,
                       const im_goal *goal, size_t failures)
{
    const im_setting *setting = last->setting;
    const im_load *asked = next ? next : long_run;
    im_load tried = last->load;
    tried.parts = last->part_count;
    double most = calibration(setting, &tried, &last->all, goal);
    double edge = im_forecast_rate(setting, asked, goal, most);
    double inside = im_forecast_rate(setting, asked, goal, AIMED_STRAIN * most);
    double aim = fmax(LEAST_AIM * edge, fmin(inside, MOST_AIM * edge));
    aim =
        failures ? fmin(aim, tried.rate) * pow(AFTER_FAILURE, (double)(failures * failures)) : aim;
    return fmax(aim, fmax(tried.rate / FURTHEST_FACTOR, im_setting_trickle(setting)));
}

/* Each part's own arrivals stand for the luck that a fresh run will have with its. */
static double capacity_of_part(const im_attempt *kept, size_t part, const im_goal *goal)
{
    const im_trial *trial = &kept->parts[part].trial;
    double rate = kept->load.rate;
    if (rate == 0) {
        return im_trial_rate(trial);
    }
    const im_load own = im_load_part(&kept->load, part);
    double capacity = im_estimate_capacity(kept->setting, &own, trial, &own, goal);
    return fmax(rate / FURTHEST_FACTOR, fmin(capacity, rate * FURTHEST_FACTOR));
}

im_ratio im_estimate_interval(const im_attempt *kept, const im_load *long_run, const im_goal *goal)
{
    double *logs = im_alloc(kept->part_count, sizeof *logs);
    for (size_t i = 0; i < kept->part_count; i++) {
        logs[i] = log(capacity_of_part(kept, i, goal));
    }
    im_ratio spread = im_ratio_estimate(logs, kept->part_count, 0.95);
    free(logs);
    double factor = spread.high / spread.ratio;
    double rate = kept->load.rate > 0 ? kept->load.rate : im_trial_rate(&kept->all);
    double edge = kept->load.rate > 0
                    ? im_estimate_capacity(kept->setting, &kept->load, &kept->all, long_run, goal)
                    : rate;
    return (im_ratio){rate, fmax(fmin(rate, edge), rate / FURTHEST_FACTOR) / factor,
                      fmax(rate, edge) * factor};
}
