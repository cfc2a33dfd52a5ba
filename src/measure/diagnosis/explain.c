#include "measure/diagnosis/explain.h"

#include "analysis/analysis.h"
#include "host/system.h"
#include "measure/diagnosis/suspects.h"
#include "stats/summary.h"

#include <math.h>

/* Only differences that are worth a change of code are sought, so the search can be brief. */
static const double THRESHOLD = 0.05;
static const double PRECISION = 0.04;
static const double BUDGET_NS = 10e9;
/* A gain in the mean counts only if it is this large, since means are noisy. */
static const double STALL_RATIO = 0.7;

/* Shows the experiment's progress as its case's group's. */
typedef struct {
    const im_progress *progress;
    const im_group *group;
} relay;

static void pass_on(void *context, const im_group *group, double share_done, const char *doing)
{
    const relay *r = context;
    (void)group;
    (void)doing;
    r->progress->update(r->progress->context, r->group, share_done, "explaining");
}

static im_method method_from(const im_method *own)
{
    im_method method = *own;
    method.gate = (im_gate){0};
    method.threshold = THRESHOLD;
    method.precision = PRECISION;
    method.budget_ns = own->budget_ns > 0 || own->repeats ? own->budget_ns : BUDGET_NS;
    /* One repeat gives no interval. */
    method.repeats = own->repeats == 1 ? 0 : own->repeats;
    return method;
}

static void add_case(im_experiment *trial, const im_job *job, const im_suspect *suspect)
{
    im_case *record = NULL;
    im_job *own = im_experiment_add_case(trial, suspect ? suspect->change : "as it is", "variant",
                                         NULL, &record);
    *own = im_job_vary(job, suspect ? suspect->params : NULL);
    own->own_pace = suspect && !suspect->params;
    own->interval_ns = suspect ? suspect->interval_ns : 0;
}

/* Threads that crowd each other stall a few calls for a long time, which no median shows. */
static im_ratio ratio_of_means(const im_case *changed, const im_group *trial)
{
    size_t count = IM_MIN(changed->repeat_count, trial->cases[0].repeat_count);
    double *ratios = im_alloc(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++) {
        const im_series *ours = &changed->repeats[i].whole;
        const im_series *theirs = &trial->cases[0].repeats[i].whole;
        ratios[i] = log(im_stats_mean(ours->samples_ns, ours->sample_count)
                        / im_stats_mean(theirs->samples_ns, theirs->sample_count));
    }
    im_ratio estimate = im_ratio_estimate(ratios, count, trial->level);
    free(ratios);
    return estimate;
}

/* Whether calls come with pauses is no choice of the user's, so being slower then matters too. */
static const char *finding_of(const im_suspect *suspect, im_ratio estimate)
{
    im_verdict verdict = im_ratio_verdict(estimate, THRESHOLD);
    bool paced = suspect->interval_ns > 0;
    if (verdict == (paced ? IM_SLOWER : IM_FASTER)) {
        return "matters";
    }
    bool small =
        paced ? estimate.high <= 1 + 2 * THRESHOLD : estimate.low >= 1 / (1 + 2 * THRESHOLD);
    return isnan(estimate.ratio) ? "failed" : small ? "no_gain" : "unclear";
}

static json_t *describe(const im_suspect *suspect, const im_case *changed, const im_group *trial)
{
    const im_ratio none = {NAN, NAN, NAN};
    im_ratio medians = changed->comparison.made ? changed->comparison.estimate : none;
    im_ratio means = changed->comparison.made ? ratio_of_means(changed, trial) : none;
    bool stalls = means.high < 1 && means.ratio < STALL_RATIO && !(medians.high < STALL_RATIO);
    im_ratio estimate = stalls ? means : medians;
    json_t *json = json_object();
    im_json_set_text(json, "cause", suspect->cause);
    im_json_set_text(json, "change", suspect->change);
    im_json_set_text(json, "finding", finding_of(suspect, estimate));
    im_json_set_text(json, "figure", stalls ? "mean" : "p50");
    im_json_set_number(json, "ratio", estimate.ratio);
    im_json_set_number(json, "low", estimate.low);
    im_json_set_number(json, "high", estimate.high);
    json_object_set_new(json, "outputs_agree",
                        changed->outputs.compared ? json_boolean(changed->outputs.agree)
                                                  : json_null());
    im_json_set_text(json, "setting", suspect->setting);
    im_json_set_text(json, "error", changed->error);
    return json;
}

/* The largest gain first. */
static void insert(json_t *trials, json_t *trial)
{
    size_t place = 0;
    while (place < json_array_size(trials)
           && im_json_number(json_array_get(trials, place), "ratio", INFINITY)
                  <= im_json_number(trial, "ratio", INFINITY)) {
        place++;
    }
    json_array_insert_new(trials, place, trial);
}

static void explain_case(const im_experiment *experiment, size_t index, const im_limits *limits,
                         const im_progress *progress)
{
    im_case *record = &experiment->group->cases[index];
    const im_job *job = &experiment->jobs[index];
    im_suspects suspects = im_suspects_of(job, record, experiment->method.interval_ns,
                                          im_system_usable_cores("", limits->core_count));
    im_experiment trial = {.group = im_group_create(""),
                           .method = method_from(&experiment->method)};
    add_case(&trial, job, NULL);
    for (size_t i = 0; i < suspects.count; i++) {
        add_case(&trial, job, &suspects.items[i]);
    }
    im_measure(&trial, limits, progress);
    im_analyse_group(trial.group);
    const im_case *cases = trial.group->cases;
    if (cases[0].status == IM_STATUS_OK && !im_limits_interrupted(limits)) {
        for (size_t i = 0; i < suspects.count; i++) {
            insert(im_json_child_array(record->details, "explanation"),
                   describe(&suspects.items[i], &cases[i + 1], trial.group));
        }
    } else if (!im_limits_interrupted(limits)) {
        im_case_warn(record, "no_explanation", "it failed when it was run again: %s",
                     cases[0].error);
    }
    im_experiment_release(&trial);
    im_group_free(trial.group);
    im_suspects_free(&suspects);
}

void im_explain_cases(im_experiment *experiment, const im_limits *limits,
                      const im_progress *progress)
{
    relay r = {progress, experiment->group};
    const im_progress relayed = {.update = pass_on, .context = &r};
    for (size_t i = 0; i < experiment->group->case_count && !im_limits_interrupted(limits); i++) {
        if (experiment->group->cases[i].status == IM_STATUS_OK) {
            explain_case(experiment, i, limits, progress ? &relayed : NULL);
        }
    }
}
