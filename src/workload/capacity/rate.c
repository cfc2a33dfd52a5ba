#include "workload/capacity/rate.h"

#include "base/str.h"
#include "workload/capacity/estimate.h"
#include "workload/capacity/heat.h"
#include "workload/capacity/records.h"
#include "workload/capacity/survey.h"

#include <math.h>

static const double SURVEY_SHARE = 0.2;
/* From this share of saturation, a queue settles more slowly than a trial lasts. */
static const double NEAR_SATURATION = 0.9;

/* Of those that cannot keep up, the one that comes nearest. */
static im_setting *choose(const im_study *study, const im_contender *c, double rate)
{
    im_load load = im_study_long_run(study);
    double *merits = im_alloc(c->setting_count, sizeof *merits);
    load.rate = rate;
    for (size_t i = 0; i < c->setting_count; i++) {
        double busy = rate / im_setting_saturation(&c->settings[i]);
        im_times responses = busy < 1 ? im_forecast(&c->settings[i], &load) : (im_times){0};
        merits[i] = busy < 1 ? 1 / fmax(im_times_percentile(responses, 0.99), 1) : -busy;
        free(responses.items);
    }
    im_setting *best = im_survey_best(study, c, merits);
    free(merits);
    free(load.gaps);
    return best;
}

/* By the lower end of the capacity's interval, or with no limit by saturation. */
static void count_machines(const im_contender *c, double rate, double most, im_case *record)
{
    double each = isnan(c->capacity.ratio) ? most : fmin(c->capacity.low, c->capacity.ratio);
    if (rate > (isnan(c->capacity.ratio) ? most : c->capacity.ratio)) {
        json_object_set_new(record->details, "machines",
                            json_pack("{so sf sb}", "count", im_json_from_exact(ceil(rate / each)),
                                      "per_second_each", each, "within_limit",
                                      !isnan(c->capacity.ratio)));
    }
}

static void record_entry(const im_study *study, im_contender *c, const im_attempt *attempt,
                         im_case *record)
{
    if (im_record_failure(c, attempt, record)) {
        return;
    }
    double rate = attempt->load.rate;
    const im_setting seen = im_setting_as_in(attempt->setting, &attempt->all);
    double most = im_setting_saturation(&seen);
    im_record_setting(study, c, attempt->setting, record);
    /* No number of machines keeps a limit that no rate does. */
    if (!study->goal.count || !isnan(c->capacity.ratio)) {
        count_machines(c, rate, attempt->overloaded ? most : INFINITY, record);
    }
    /* Beyond saturation the instances never sleep, so their waking is not to blame. */
    if (!(attempt->overloaded && rate > most) && im_record_lateness(attempt, record)) {
        return;
    }
    c->served_per_second = attempt->overloaded ? fmin(most, im_trial_rate(&attempt->all))
                                               : im_trial_rate(&attempt->all);
    if (attempt->overloaded) {
        char *message =
            im_str_format("cannot keep up with %s/s: it served %s/s, and the queue kept growing; "
                          "lower --rate, or "
                          "find the capacity with --limit",
                          im_units_count(rate).text, im_units_count(c->served_per_second).text);
        im_case_fail(record, IM_STATUS_FAILED, message);
        free(message);
        return;
    }
    im_record_attempt(study, attempt, record);
    if (rate > NEAR_SATURATION * most) {
        im_case_warn(record, "near_saturation",
                     "the rate is %.0f%% of all that the instances can do, where a queue goes on "
                     "growing for longer than a trial lasts; raise --time",
                     100 * rate / most);
    }
}

void im_measure_rate(im_study *study, double rate)
{
    bool shows_survey = !study->surveyed;
    im_survey_settings(study, SURVEY_SHARE * study->budget_ns);
    size_t parts = im_study_repeats(study);
    double part_ns = study->budget_ns / (double)(parts * study->count);
    im_attempt **attempts = im_alloc(study->count, sizeof(im_attempt *));
    im_entry *entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i < study->count && !im_limits_interrupted(study->limits); i++) {
        im_contender *c = &study->contenders[i];
        if (c->status == IM_STATUS_OK) {
            attempts[i] =
                im_contender_add_attempt(c, c->winner ? c->winner : choose(study, c, rate));
            im_attempt_plan(study, attempts[i], rate, parts, part_ns, 0);
            *IM_PUSH(entries, count) = (im_entry){c, attempts[i]};
            /* The same setting chooses for all, so that all get the same draw. */
            im_forecast_make_typical(entries->attempt->setting, study->arrivals,
                                     &attempts[i]->load);
            /* No wait for a request outlasts the whole budget. */
            attempts[i]->load.longest_gap_ns = fmax(
                study->budget_ns, 10 * im_estimate_idle_ns(attempts[i]->setting, &study->goal));
        }
    }
    im_heat_run(study, entries, count, "measuring");
    for (size_t i = 0; i < study->count; i++) {
        if (shows_survey) {
            im_record_survey(study, &study->contenders[i], &study->group->cases[i]);
        }
        record_entry(study, &study->contenders[i], attempts[i], &study->group->cases[i]);
    }
    free(attempts);
    free(entries);
}
