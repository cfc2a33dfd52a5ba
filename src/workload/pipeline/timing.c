/* The cases are the stages in running order, the sequence, and the sequence without spinning. */
#include "workload/pipeline/timing.h"

#include "analysis/figures.h"
#include "analysis/pairing.h"
#include "base/file.h"
#include "base/units.h"
#include "inputs/sets.h"
#include "measure/supervisor/worker.h"
#include "workload/pipeline/source.h"
#include "workload/pipeline/stage.h"

#include <math.h>

/* With one repeat there is no interval to judge by. */
static const double PLAIN_GAIN = 0.8;

static im_pipeline_stage *stage_at(const im_pipeline *pipeline, size_t index)
{
    return &pipeline->stages[pipeline->manifest.order[index]];
}

/* NULL if there is no such case, or it has no figures. */
static im_case *measured(const im_experiment *experiment, size_t index)
{
    const im_group *group = experiment->group;
    return index < group->case_count && group->cases[index].status == IM_STATUS_OK
             ? &group->cases[index]
             : NULL;
}

static bool prepare(im_experiment *experiment, im_error *err)
{
    im_pipeline *pipeline = experiment->context;
    size_t count = pipeline->manifest.count;
    bool ok = true;
    json_object_set_new(pipeline->summary, "manifest", im_pipeline_settled_manifest(pipeline));
    for (size_t i = 0; ok && i < count; i++) {
        const im_pipeline_stage *stage = stage_at(pipeline, i);
        im_case *record = measured(experiment, i);
        if (record) {
            json_object_update_new(record->params,
                                   im_pipeline_params(stage, stage->chosen, pipeline->spins));
            ok = im_pipeline_add_stage(stage, stage->chosen, pipeline->spins, &experiment->jobs[i],
                                       err);
        }
    }
    if (!ok || !measured(experiment, count)) {
        return ok;
    }
    ok = im_pipeline_add_sequence(pipeline, (im_placing){false, pipeline->spins},
                                  &experiment->jobs[count], err);
    if (ok && im_pipeline_may_spin(pipeline)) {
        im_job *job = im_experiment_add_case(experiment, "end to end, not spinning", "sequence",
                                             NULL, &(im_case *){0});
        ok = im_pipeline_add_sequence(pipeline, (im_placing){false, false}, job, err);
    }
    return ok;
}

static bool save_outputs(im_worker *worker, const im_job *job, size_t stage, const char *folder,
                         im_error *err)
{
    char *place = im_path_join(folder, im_json_text(job->stages[stage].spec, "name", ""));
    im_tensors outputs = {0};
    bool ok = im_worker_outputs(worker, stage, &outputs, err)
           && im_inputs_save(place, &outputs, 0, 1, err);
    im_tensors_free(&outputs);
    free(place);
    return ok || im_error_context(err, "--save-outputs");
}

static bool finish(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    const im_pipeline *pipeline = experiment->context;
    const char *folder = im_json_text(pipeline->spec->values, "save_outputs", NULL);
    size_t count = pipeline->manifest.count;
    bool saves = index < count ? !(im_pipeline_is_wired(stage_at(pipeline, index))
                                   && measured(experiment, count))
                               : index == count;
    const im_job *job = &experiment->jobs[index];
    bool ok = true;
    if (folder && saves && experiment->group->cases[index].repeat_count == 1) {
        for (size_t i = 0; ok && i < job->stage_count; i++) {
            ok = save_outputs(worker, job, i, folder, err);
        }
    }
    return ok;
}

/* NaN unless every stage that counts was measured. */
static double sum_ns(const im_experiment *experiment, bool wired_only)
{
    const im_pipeline *pipeline = experiment->context;
    double sum = 0;
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_case *record = measured(experiment, i);
        if (!wired_only) {
            sum += record ? record->summary.p50_ns : 0;
        } else if (im_pipeline_is_wired(stage_at(pipeline, i))) {
            sum += record ? record->summary.p50_ns : NAN;
        }
    }
    return sum;
}

/* The sequence's time over the sum of its stages', with one value from each repeat. */
static im_ratio ratio_to_sum(const im_experiment *experiment, const im_case *sequence)
{
    const im_pipeline *pipeline = experiment->context;
    double *ratios = im_alloc(sequence->repeat_count, sizeof *ratios);
    size_t count = 0;
    for (size_t repeat = 0; repeat < sequence->repeat_count; repeat++) {
        double share = 0;
        for (size_t i = 0; i < pipeline->manifest.count; i++) {
            const im_case *record = &experiment->group->cases[i];
            if (im_pipeline_is_wired(stage_at(pipeline, i))) {
                share += repeat < record->repeat_count
                           ? exp(im_repeat_log_time(&record->repeats[repeat])
                                 - im_repeat_log_time(&sequence->repeats[repeat]))
                           : NAN;
            }
        }
        ratios[count] = -log(share);
        count += isfinite(ratios[count]) != 0;
    }
    im_ratio estimate = im_ratio_estimate(ratios, count, experiment->group->level);
    free(ratios);
    return estimate;
}

static void judge_spinning(const im_experiment *experiment, im_case *sequence,
                           const im_case *sleeping)
{
    im_comparison gain = im_compare_cases(sleeping, sequence, experiment->group);
    if (gain.made
        && (gain.verdict == IM_FASTER
            || (isnan(gain.estimate.low) && gain.estimate.ratio < PLAIN_GAIN))) {
        im_case_warn(sequence, "spinning_threads",
                     "idle stages' threads spin on the cores that the next stage needs; with "
                     "--set %s=0, or that under a stage's \"set\", the sequence takes %s "
                     "instead of %s",
                     im_pipeline_may_spin(experiment->context),
                     im_units_time(sleeping->summary.p50_ns).text,
                     im_units_time(sequence->summary.p50_ns).text);
    }
}

static void conclude_sequence(im_experiment *experiment, im_case *sequence)
{
    const im_pipeline *pipeline = experiment->context;
    double sum = sum_ns(experiment, true);
    im_ratio ratio = ratio_to_sum(experiment, sequence);
    json_t *gap = im_json_child_object(sequence->details, "gap");
    im_json_set_number(gap, "sum_ms", sum / 1e6);
    im_json_set_number(gap, "ms", (sequence->summary.p50_ns - sum) / 1e6);
    im_json_set_number(gap, "ratio", ratio.ratio);
    im_json_set_number(gap, "low", ratio.low);
    im_json_set_number(gap, "high", ratio.high);
    for (size_t i = 0; i < sequence->stage_count; i++) {
        im_stage *stage = &sequence->stages[i];
        im_json_set_number(stage->details, "share",
                           stage->summary.mean_ns / sequence->summary.mean_ns);
    }
    const im_case *sleeping = measured(experiment, pipeline->manifest.count + 1);
    if (sleeping) {
        judge_spinning(experiment, sequence, sleeping);
    }
}

static bool is_stage(const im_case *record)
{
    return im_str_equal(record->kind, "stage");
}

const im_metric im_stage_share = {.key = "share",
                                  .heading = "share",
                                  .unit = &im_unit_share,
                                  .alias = "share",
                                  .applies = is_stage};

static void conclude(im_experiment *experiment)
{
    const im_pipeline *pipeline = experiment->context;
    double sum = sum_ns(experiment, false);
    im_json_set_number(pipeline->summary, "sum_ms", sum / 1e6);
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        im_case *record = measured(experiment, i);
        if (record) {
            im_figure_give(record, &im_stage_share, record->summary.p50_ns / sum, NAN, NAN);
        }
    }
    im_case *sequence = measured(experiment, pipeline->manifest.count);
    if (sequence) {
        conclude_sequence(experiment, sequence);
    }
}

static const im_hooks hooks = {.prepare = prepare, .finish = finish, .conclude = conclude};

static void add_stage_case(im_experiment *experiment, const im_pipeline_stage *stage)
{
    const im_pipeline_stage *source = im_pipeline_failed_source(experiment->context, stage);
    json_t *params = im_pipeline_params(stage, stage->chosen, true);
    im_case *record = NULL;
    im_experiment_add_case(experiment, stage->plan->name, "stage", params, &record);
    json_object_set(record->details, "artifact", stage->model.artifact);
    json_object_set(record->details, "inputs", stage->feeding.description);
    json_object_set(record->details, "output_names", stage->output_names);
    if (stage->status != IM_STATUS_OK) {
        im_case_fail(record, stage->status, stage->error);
    } else if (source) {
        im_case_warn(record, "unfed_input",
                     "%s failed, so generated values stand in for its outputs; mend that stage",
                     source->plan->name);
    }
    if (stage->doubt) {
        im_case_warn(record, "audio_length", "%s %s; save it anew", stage->source, stage->doubt);
    }
    json_decref(params);
}

void im_pipeline_add_timing(im_pipeline *pipeline, im_plan *plan)
{
    im_experiment *experiment = im_plan_add_experiment(plan, "", &hooks, pipeline);
    experiment->group->relation = IM_PARTS;
    bool wired = false;
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        add_stage_case(experiment, stage_at(pipeline, i));
        wired |= im_pipeline_is_wired(stage_at(pipeline, i));
    }
    const im_pipeline_stage *broken = im_pipeline_broken_link(pipeline);
    im_case *record = NULL;
    if (wired) {
        im_experiment_add_case(experiment, "end to end", "sequence", NULL, &record);
    }
    if (record && broken) {
        char *reason = im_str_format("it needs %s, which failed", broken->plan->name);
        im_case_fail(record, IM_STATUS_SKIPPED, reason);
        free(reason);
    }
}
