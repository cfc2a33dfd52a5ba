#include "workload/capacity/search.h"

#include "base/str.h"
#include "host/clock.h"
#include "workload/capacity/estimate.h"
#include "workload/capacity/heat.h"
#include "workload/capacity/layouts.h"
#include "workload/capacity/records.h"
#include "workload/capacity/survey.h"

#include <math.h>

/* Of the budget. A further confirmation that does not fit in it is half as long. */
static const double SURVEY_SHARE = 0.15;
static const double PILOT_SHARE = 0.2;
static const double CONFIRM_SHARE = 0.35;
/* A setting that is predicted to take less than this share of the best one's load is not tried. */
static const double FINALIST_SHARE = 0.5;
/* Once a rate was kept, another is tried if it is this much higher: until so many budgets have
 * passed, and after that. */
static const double WORTH_RETRYING = 1.06;
static const double RETRYING_BUDGETS = 1.6;
static const double WORTH_OVERTIME = 1.5;

enum {
    MOST_FINALISTS = 3,
    PILOT_PARTS = 2,
    LEAST_PILOT_REQUESTS = 10,
    MOST_CONFIRMATIONS = 8,
};

/* One contender's way through the search. */
typedef struct {
    im_contender *contender;
    const im_attempt *last; /* of its winner */
    const im_attempt *kept; /* the best that kept the goal */
    im_misses misses;
    bool settled;
} entrant;

typedef struct {
    im_study *study;
    entrant *entrants;
    im_load long_run;
    im_entry *entries;
    size_t entry_count;
} search;

static bool is_running(const search *s, const entrant *e)
{
    return e->contender->status == IM_STATUS_OK && !e->settled
        && !im_limits_interrupted(s->study->limits);
}

static im_attempt *enter(search *s, im_contender *contender, im_setting *setting)
{
    im_attempt *attempt = im_contender_add_attempt(contender, setting);
    *IM_PUSH(s->entries, s->entry_count) = (im_entry){contender, attempt};
    attempt->load.longest_gap_ns = im_estimate_idle_ns(setting, &s->study->goal);
    return attempt;
}

/* Where none can keep the goal, the quickest comes nearest. */
static double merit_of(const im_setting *setting, double capacity)
{
    return capacity == 0 ? -im_times_percentile(setting->calls[0], 0.5) : capacity;
}

static bool same_layout(im_layout a, im_layout b)
{
    return a.instances == b.instances && a.threads == b.threads && a.shared == b.shared;
}

/* The best batch size of each of the best layouts. */
static void shortlist(search *s, im_contender *c)
{
    const im_goal *goal = &s->study->goal;
    double *merits = im_alloc(c->setting_count, sizeof *merits);
    for (size_t i = 0; i < c->setting_count; i++) {
        im_setting *setting = &c->settings[i];
        setting->predicted = goal->count ? im_forecast_rate(setting, &s->long_run, goal, 1)
                                         : im_setting_saturation(setting);
        merits[i] = merit_of(setting, setting->predicted);
    }
    im_setting *next = im_survey_best(s->study, c, merits);
    double least = FINALIST_SHARE * next->predicted;
    for (size_t n = 0; n < MOST_FINALISTS && next && next->predicted >= least; n++) {
        enter(s, c, next);
        for (size_t i = 0; i < c->setting_count; i++) {
            merits[i] = same_layout(c->settings[i].layout, next->layout) ? NAN : merits[i];
        }
        next = im_survey_best(s->study, c, merits);
    }
    free(merits);
}

static double capacity_in(const search *s, const im_attempt *attempt)
{
    return s->study->goal.count ? im_estimate_capacity(attempt->setting, &attempt->load,
                                                       &attempt->all, &s->long_run, &s->study->goal)
                                : im_trial_rate(&attempt->all);
}

/* If even its usual call is too slow, no further trial will help. */
static bool is_hopeless(const im_goal *goal, const im_attempt *attempt)
{
    double quickest_ns = im_times_percentile(attempt->all.service, 0.25);
    return attempt->setting->tried == 0 && im_goal_strain(goal, (im_times){&quickest_ns, 1}) > 1;
}

static void choose_winner(const search *s, entrant *e)
{
    im_contender *c = e->contender;
    double *merits = im_alloc(c->setting_count, sizeof *merits);
    for (size_t i = 0; i < c->setting_count; i++) {
        merits[i] = merit_of(&c->settings[i], c->settings[i].tried);
    }
    c->winner = im_survey_best(s->study, c, merits);
    for (size_t i = 0; i < s->entry_count; i++) {
        e->last = s->entries[i].attempt->setting == c->winner ? s->entries[i].attempt : e->last;
    }
    e->settled = is_hopeless(&s->study->goal, e->last);
    free(merits);
}

/* Calls take other times when cores idle between them, which only real load shows. */
static void run_pilots(search *s)
{
    const im_study *study = s->study;
    for (entrant *e = s->entrants; e < s->entrants + study->count; e++) {
        if (is_running(s, e)) {
            shortlist(s, e->contender);
        }
    }
    size_t parts = IM_MIN(PILOT_PARTS, im_study_repeats(study));
    double part_ns = PILOT_SHARE * study->budget_ns / (double)(parts * s->entry_count);
    for (size_t i = 0; i < s->entry_count; i++) {
        im_attempt *attempt = s->entries[i].attempt;
        double rate = fmax(attempt->setting->predicted, im_setting_trickle(attempt->setting));
        im_attempt_plan(study, attempt, study->goal.count ? rate : 0, parts, part_ns,
                        LEAST_PILOT_REQUESTS);
    }
    im_heat_run(study, s->entries, s->entry_count, "trying the best settings");
    for (size_t i = 0; i < s->entry_count; i++) {
        const im_attempt *attempt = s->entries[i].attempt;
        if (attempt->part_count) {
            attempt->setting->tried = capacity_in(s, attempt);
            attempt->setting->peak_bytes = (double)attempt->parts->peak_bytes;
            *attempt->setting = im_setting_as_in(attempt->setting, &attempt->all);
        }
    }
    for (entrant *e = s->entrants; e < s->entrants + study->count; e++) {
        if (is_running(s, e)) {
            choose_winner(s, e);
        }
    }
}

static void plan_confirmation(search *s, entrant *e, double part_ns)
{
    const im_study *study = s->study;
    im_attempt *attempt = enter(s, e->contender, e->contender->winner);
    size_t parts = im_study_repeats(study);
    size_t least = im_gate_least_samples(&study->method->gate, NULL);
    double rate = study->goal.count
                    ? im_estimate_aim(e->last, NULL, &s->long_run, &study->goal, e->misses)
                    : 0;
    im_attempt_plan(study, attempt, rate, parts, part_ns, least);
    if (rate > 0) {
        im_forecast_make_typical(attempt->setting, study->arrivals, &attempt->load);
        attempt->load.rate = fmin(
            rate, im_estimate_aim(e->last, &attempt->load, &s->long_run, &study->goal, e->misses));
        attempt->ends_when_missed = true;
    }
    e->last = attempt;
}

static double budgets_spent(const im_study *study)
{
    return (double)(im_clock_ns() - study->start_ns) / study->budget_ns;
}

static void judge_confirmation(const search *s, entrant *e)
{
    const im_study *study = s->study;
    const im_attempt *attempt = e->last;
    double rate = attempt->load.rate;
    bool kept = !attempt->overloaded && im_goal_strain(&study->goal, attempt->all.response) <= 1;
    *attempt->setting = im_setting_as_in(attempt->setting, &attempt->all);
    e->misses = kept ? (im_misses){0, e->misses.lowest_rate}
                     : (im_misses){e->misses.in_a_row + 1, fmin(rate, e->misses.lowest_rate)};
    e->kept = kept && (!e->kept || rate > e->kept->load.rate) ? attempt : e->kept;
    double worth = budgets_spent(study) < RETRYING_BUDGETS ? WORTH_RETRYING : WORTH_OVERTIME;
    bool could_rise = e->kept && rate > 0
                   && im_estimate_aim(attempt, NULL, &s->long_run, &study->goal, e->misses)
                          > worth * e->kept->load.rate;
    /* Below a trickle there is no queue left to shorten. */
    e->settled = e->kept ? !could_rise : rate <= 1.5 * im_setting_trickle(attempt->setting);
}

static void confirm(search *s)
{
    const im_study *study = s->study;
    entrant *end = s->entrants + study->count;
    double part_ns =
        CONFIRM_SHARE * study->budget_ns / (double)(im_study_repeats(study) * study->count);
    for (int round = 0; round < MOST_CONFIRMATIONS; round++) {
        bool hurried = round > 0 && budgets_spent(study) > 1 - CONFIRM_SHARE;
        s->entry_count = 0;
        for (entrant *e = s->entrants; e < end; e++) {
            if (is_running(s, e)) {
                plan_confirmation(s, e, hurried ? part_ns / 2 : part_ns);
            }
        }
        im_heat_run(study, s->entries, s->entry_count, "confirming");
        for (entrant *e = s->entrants; e < end; e++) {
            if (is_running(s, e)) {
                judge_confirmation(s, e);
            }
        }
    }
}

static void refuse_limit(const im_goal *goal, const im_attempt *attempt, im_case *record)
{
    const im_trial *all = &attempt->all;
    bool unreachable = im_goal_strain(goal, all->service) > 1;
    if (!unreachable && im_record_lateness(attempt, record)) {
        return;
    }
    im_times times = unreachable ? all->service : all->response;
    im_bound bound = im_goal_tightest(goal, times);
    const char *key = im_statistics[bound.statistic].key;
    im_label limit = im_units_time(bound.ns);
    im_label best = im_units_time(im_bound_value(bound, times));
    char *message =
        unreachable
            ? im_str_format("the limit of %s is below one call's latency: the best possible %s is "
                            "%s, with %s and no queue; raise --limit",
                            limit.text, key, best.text,
                            im_layout_words(attempt->setting->layout).text)
            : im_str_format(
                  "no rate kept the limit of %s: even at %s/s, %s was %s; raise --limit%s",
                  limit.text, im_units_count(attempt->load.rate).text, key, best.text,
                  attempt->setting->batch_wait_ns && attempt->setting->batch_size > 1
                      ? ", or shorten --batch-wait"
                      : ", or close other programs");
    im_case_fail(record, IM_STATUS_FAILED, message);
    im_json_set_number(record->details, "best_possible_ms", im_bound_value(bound, times) / 1e6);
    free(message);
}

static void record_entrant(const search *s, const entrant *e, im_case *record)
{
    const im_study *study = s->study;
    im_contender *c = e->contender;
    bool judged = e->kept || !im_limits_interrupted(study->limits);
    im_record_survey(study, c, record);
    if (im_record_failure(c, !judged ? NULL : e->kept ? e->kept : e->last, record)) {
        return;
    }
    im_record_setting(study, c, c->winner, record);
    if (!e->kept) {
        refuse_limit(&study->goal, e->last, record);
    } else if (!im_record_lateness(e->kept, record)) {
        im_record_attempt(study, e->kept, record);
        c->capacity = im_estimate_interval(c, e->kept, &s->long_run, &study->goal);
        c->served_per_second = im_trial_rate(&e->kept->all);
    }
}

/* A listed setting that cannot keep the limit is no failure of a model that can with another. */
static void excuse_settings(const im_study *study, const entrant *entrants)
{
    for (size_t i = 0; i < study->count; i++) {
        im_case *record = &study->group->cases[i];
        bool missed = study->contenders[i].status == IM_STATUS_OK && !entrants[i].kept;
        for (size_t j = 0; missed && j < study->count; j++) {
            if (study->contenders[j].model == study->contenders[i].model
                && study->group->cases[j].status == IM_STATUS_OK) {
                record->status = IM_STATUS_SKIPPED;
            }
        }
    }
}

void im_search_capacity(im_study *study)
{
    search s = {study, im_alloc(study->count, sizeof *s.entrants),
                .long_run = im_study_long_run(study)};
    for (size_t i = 0; i < study->count; i++) {
        s.entrants[i] = (entrant){&study->contenders[i], .misses.lowest_rate = INFINITY};
    }
    im_survey_settings(study, SURVEY_SHARE * study->budget_ns);
    run_pilots(&s);
    confirm(&s);
    for (size_t i = 0; i < study->count; i++) {
        record_entrant(&s, &s.entrants[i], &study->group->cases[i]);
    }
    excuse_settings(study, s.entrants);
    free(s.entrants);
    free(s.entries);
    free(s.long_run.gaps);
}
