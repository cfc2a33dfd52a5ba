#include "workload/capacity/survey.h"

#include "workload/capacity/heat.h"
#include "workload/capacity/layouts.h"

#include <math.h>

static const double SHORTEST_STEP_NS = 30e6;
/* Smaller gains are within the noise of one step. */
static const double CLEAR_GAIN = 0.03;

enum {
    LEAST_CALLS = 3,
    /* The budget is for at least so many steps, and a contender is expected to need no more for a
     * layout. */
    LEAST_STEPS = 8,
    /* After so many batch sizes in a row that gain nothing, larger ones are not tried. */
    MOST_WITHOUT_GAIN = 2,
};

typedef struct {
    const im_study *study;
    im_contender *contender;
    double step_ns;
    im_crew *crew;
    im_setting setting; /* as far as it has been timed */
    double best_rate;
    size_t without_gain;
} surveyor;

static bool is_wanted(const im_contender *contender, size_t size)
{
    bool wanted = false;
    for (size_t i = 0; i < contender->batch_size_count; i++) {
        wanted |= contender->batch_sizes[i] == size;
    }
    return wanted;
}

/* Only the size in hand is bound, so that the memory is near to what a server would take. */
static bool time_next_size(surveyor *s, im_error *err)
{
    im_setting *setting = &s->setting;
    const im_batch_job *batch = &s->contender->batches[setting->size_count];
    im_trial *trial = &im_contender_add_attempt(s->contender, NULL)->all;
    bool counted = s->study->method->iterations;
    setting->batch_size = batch->size;
    bool ok =
        im_crew_bind(s->crew, batch, 1, err)
        && im_serve_flat_out(s->crew, setting, setting->size_count ? 0 : s->contender->warm_ns, 1,
                             NULL, err)
        && im_serve_flat_out(s->crew, setting, counted ? 0 : s->step_ns, LEAST_CALLS, trial, err);
    if (ok) {
        setting->sizes[setting->size_count] = batch->size;
        setting->calls[setting->size_count++] = trial->calls[0];
        setting->peak_bytes = (double)im_crew_peak_bytes(s->crew);
    }
    return ok;
}

static bool could_gain(surveyor *s)
{
    const im_setting *setting = &s->setting;
    double rate = im_setting_saturation(setting);
    double call_ns = im_times_percentile(setting->calls[setting->size_count - 1], 0.5);
    s->without_gain = rate > (1 + CLEAR_GAIN) * s->best_rate ? 0 : s->without_gain + 1;
    s->best_rate = fmax(s->best_rate, rate);
    return s->without_gain < MOST_WITHOUT_GAIN
        && im_goal_strain(&s->study->goal, (im_times){&call_ns, 1}) <= 1;
}

static bool time_sizes(surveyor *s, im_error *err)
{
    im_contender *c = s->contender;
    while (s->setting.batch_size < c->batch_sizes[c->batch_size_count - 1]) {
        if (!time_next_size(s, err)) {
            return im_error_context(err, "batch %zu", s->setting.batch_size);
        }
        if (is_wanted(c, s->setting.batch_size)) {
            *IM_PUSH(c->settings, c->setting_count) = s->setting;
            if (!c->batches_given && !could_gain(s)) {
                break;
            }
        }
    }
    return true;
}

/* A setting that is refused, as for its memory, leaves the others in the running. One that dies
 * fails the case, and so does a batch size that the user gave. */
static void survey_layout(const im_study *study, im_contender *contender, im_layout layout,
                          double step_ns)
{
    surveyor s = {
        study, contender, step_ns,
        .setting = {layout, .batch_wait_ns = study->batch_wait_ns, .predicted = NAN, .tried = NAN}};
    im_error err = {0};
    im_study_tell(study, "surveying");
    bool opened = im_heat_open(study, contender, layout, &s.crew, &err);
    bool ok = opened && time_sizes(&s, &err);
    im_status status = im_crew_close(s.crew);
    if (ok) {
        return;
    }
    im_error_prefix(&err, "%s", im_layout_words(layout).text);
    if (status == IM_STATUS_FAILED && !(opened && contender->batches_given)) {
        contender->dropped = contender->dropped ? contender->dropped : json_array();
        json_array_append_new(contender->dropped, im_json_from_text(err.message));
        contender->error = err;
    } else {
        im_heat_fail(study, contender, status, &err);
    }
}

void im_survey_settings(im_study *study, double budget_ns)
{
    size_t steps = 0;
    for (size_t i = 0; i < study->count; i++) {
        steps += study->contenders[i].layout_count
               * IM_MIN(study->contenders[i].batch_count, LEAST_STEPS);
    }
    double step_ns = fmax(SHORTEST_STEP_NS, budget_ns / (double)IM_MAX(steps, LEAST_STEPS));
    for (im_contender *c = study->contenders;
         !study->surveyed && c < study->contenders + study->count; c++) {
        for (size_t i = 0; i < c->layout_count && c->status == IM_STATUS_OK
                           && !im_limits_interrupted(study->limits);
             i++) {
            survey_layout(study, c, c->layouts[i], step_ns);
        }
        if (c->status == IM_STATUS_OK && !c->setting_count && c->dropped) {
            c->status = IM_STATUS_FAILED;
        }
    }
    study->surveyed = true;
}

im_setting *im_survey_best(const im_study *study, const im_contender *contender,
                           const double *merits)
{
    im_setting *best = NULL;
    double best_merit = 0;
    for (size_t i = 0; i < contender->setting_count; i++) {
        im_setting *setting = &contender->settings[i];
        bool fits = setting->peak_bytes <= study->goal.most_bytes;
        bool best_fits = best && best->peak_bytes <= study->goal.most_bytes;
        bool better = merits[i] > best_merit + CLEAR_GAIN * fabs(best_merit);
        if (!isnan(merits[i]) && (!best || (fits == best_fits ? better : fits))) {
            best = setting;
            best_merit = merits[i];
        }
    }
    return best;
}
