#include "workload/model/quality/quality.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "host/capacity.h"
#include "quality/frontier.h"
#include "workload/model/quality/labels.h"
#include "workload/model/quality/pass.h"
#include "workload/model/saving.h"

enum {
    MOST_WORKERS = 16,
    /* A model that fails on so many calls, and on none before them, fails on no row in particular.
     */
    MOST_FAILURES = 3,
};

const im_option_set im_quality_options = {
    "Quality",
    (const im_option[]){
        {"labels", "FILE|FIELD", IM_OPTION_TEXT,
         .help = "each row's right class, for accuracy: a file, or a field of the rows"},
        {"quality", "auto|none|" IM_OUTPUT_KINDS, IM_OPTION_CHOICE,
         .help = "score the outputs as this kind (default: auto, when variants run on your data)"},
        {"quality-output", "NAME", IM_OPTION_TEXT, .help = "the output to score"},
        {"pooling", "mean|first|last", IM_OPTION_CHOICE,
         .help = "how a row's tokens become one embedding", .fallback = "mean"},
        {"save-outputs", "DIR", IM_OPTION_TEXT,
         .help = "write what each model gives on all the data, as NAME.npy"},
        {0},
    },
};

static const char *const asking[] = {"labels", "quality_output", "pooling"};

static bool is_off(const im_spec *spec)
{
    return im_str_equal(im_json_text(spec->values, "quality", NULL), "none");
}

static bool is_asked_by_options(const im_spec *spec)
{
    bool asked = false;
    for (size_t i = 0; i < IM_COUNT(asking); i++) {
        asked |= im_spec_given(spec, asking[i]);
    }
    return asked;
}

bool im_quality_complete(im_spec *spec, im_error *err)
{
    return (!is_off(spec) || !is_asked_by_options(spec)
            || im_fail(err,
                       "--quality none leaves --labels, --quality-output and --pooling without "
                       "a use; leave one out"))
        && im_labels_read(spec, err);
}

/* An export often lies in a folder without the config.json of the model that it came from. */
static const json_t *config_for(const im_variants *variants, const im_feeding *feeding)
{
    const json_t *config = feeding->model->file.config;
    for (size_t i = 0; !json_object_get(config, "id2label") && i < variants->count; i++) {
        config = variants->feedings[i].model->file.config;
    }
    return config;
}

static bool check_output(const im_feeding *feeding, im_error *err)
{
    const char *name = im_json_text(feeding->spec->values, "quality_output", NULL);
    const im_signature *signature = feeding->signature;
    if (!name || !signature || !signature->output_count
        || im_ports_find(signature->outputs, signature->output_count, name)) {
        return true;
    }
    im_buffer names = {0};
    for (size_t i = 0; i < signature->output_count; i++) {
        im_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", signature->outputs[i].name);
    }
    im_error_write(err, "--quality-output: %s has no output \"%s\"; name one of %s",
                   feeding->model->name, name, names.data);
    im_buffer_free(&names);
    return false;
}

bool im_quality_check(const im_variants *variants, im_error *err)
{
    bool ok = check_output(variants->feedings, err);
    for (size_t i = 0; ok && i < variants->count; i++) {
        im_feeding *feeding = &variants->feedings[i];
        if (im_spec_given(feeding->spec, "labels")) {
            im_dataset data = im_dataset_of(feeding);
            im_labels labels = {0};
            ok =
                im_labels_match(&data, feeding->model, config_for(variants, feeding), &labels, err);
            im_labels_free(&labels);
            im_dataset_free(&data);
        }
    }
    return ok;
}

typedef struct {
    im_experiment *experiment;
    const im_variants *variants;
    const im_spec *spec;
    im_dataset *data; /* for each model that makes its own inputs */
} examination;

static const im_feeding *feeding_of(const examination *e, size_t index)
{
    return &e->variants->feedings[e->variants->owners[index]];
}

static const im_dataset *data_of(const examination *e, size_t index)
{
    return &e->data[feeding_of(e, index)->input_source - 1];
}

static void open_caller(const examination *e, size_t index, im_caller *caller)
{
    const im_feeding *feeding = feeding_of(e, index);
    im_caller_open(caller, &e->experiment->jobs[index], feeding, data_of(e, index),
                   feeding->limits);
}

/* The timed calls go round the rows, and do not say which they were at. */
static void name_failing_row(im_caller *caller, im_case *record)
{
    size_t culprit = 0;
    size_t failures = 0;
    bool works = false;
    im_error err = {0};
    for (size_t call = 0; call < caller->data->call_count && !(works && failures)
                          && failures < MOST_FAILURES && im_throwaway_load(&caller->worker, &err);
         call++) {
        bool ok = im_caller_run(caller, call, NULL, &err);
        works |= ok;
        culprit = failures ? culprit : call;
        failures += !ok;
    }
    if (failures && (works || caller->data->call_count == 1)
        && !im_limits_interrupted(caller->worker.limits)) {
        im_error_write(&err, "%s", record->error);
        im_caller_blame(caller, culprit, &err);
        free(record->error);
        record->error = im_str_copy(err.message);
    }
}

static void look_at_case(const examination *e, size_t index)
{
    const im_group *group = e->experiment->group;
    im_case *record = &group->cases[index];
    const im_dataset *data = data_of(e, index);
    bool failed = record->status == IM_STATUS_FAILED || record->status == IM_STATUS_CRASHED;
    bool divisible = data->call_count > 1 || data->maker->rows.count > 1;
    im_caller caller;
    im_error err = {0};
    open_caller(e, index, &caller);
    if (data->generated) {
        json_object_set_new(record->details, "generated_inputs", json_true());
    }
    if (failed && data->own && divisible && json_object_get(record->details, "runtime")) {
        name_failing_row(&caller, record);
    } else if (record->status == IM_STATUS_OK && !im_saving_outputs(&caller, group, record, &err)
               && !im_limits_interrupted(caller.worker.limits)) {
        im_case_fail(record, IM_STATUS_FAILED, err.message);
    }
    im_caller_close(&caller);
}

/* More threads do not change what a model computes, beyond rounding. */
static bool has_other_settings(const im_case *record)
{
    bool other = false;
    for (size_t i = 0; i < record->axes.count; i++) {
        other |= !im_str_equal(record->axes.items[i].key, "threads");
    }
    return other;
}

static bool is_wanted(const examination *e, size_t reference)
{
    const im_gate *gate = &e->experiment->method.gate;
    const im_group *group = e->experiment->group;
    bool wanted = im_spec_given(e->spec, "quality") || is_asked_by_options(e->spec);
    for (size_t i = 0; i < gate->demand_count; i++) {
        wanted |= im_is_quality_metric(gate->demands[i].metric);
    }
    for (size_t i = reference + 1; data_of(e, reference)->own && i < group->case_count; i++) {
        wanted |= group->cases[i].status == IM_STATUS_OK
               && (e->variants->owners[i] != e->variants->owners[reference]
                   || has_other_settings(&group->cases[i]));
    }
    return wanted && !is_off(e->spec);
}

/* The reference and as many others as there is memory for. */
typedef struct {
    im_entrant entrants[MOST_WORKERS];
    im_labels labels[MOST_WORKERS];
    size_t count;
    double bytes;
} wave;

static void enter(const examination *e, size_t index, wave *w)
{
    const json_t *values = e->spec->values;
    const im_feeding *feeding = feeding_of(e, index);
    im_labels *labels = &w->labels[w->count];
    im_entrant *entrant = &w->entrants[w->count++];
    im_error err = {0};
    entrant->record = &e->experiment->group->cases[index];
    w->bytes += entrant->record->peak_bytes;
    open_caller(e, index, &entrant->caller);
    entrant->left = im_spec_given(e->spec, "labels")
                 && !im_labels_match(data_of(e, index), feeding->model,
                                     config_for(e->variants, feeding), labels, &err);
    entrant->judge = (im_judge){
        .reader = {im_output_kind_named(im_json_text(values, "quality", NULL)),
                   im_json_text(values, "quality_output", NULL),
                   im_json_text(values, "pooling", "mean"), labels->count > 0,
                   .reference = entrant == w->entrants ? NULL : &w->entrants->judge.reader},
        .labels = labels->items};
    if (entrant->left) {
        im_quality_withhold(entrant->record, err.message);
    }
}

/* Returns the case that the next wave starts with. */
static size_t run_wave(const examination *e, size_t reference, size_t next,
                       const im_progress *progress)
{
    im_group *group = e->experiment->group;
    double room = (double)im_capacity_free_bytes("") / 1.5;
    wave *w = im_alloc(1, sizeof *w);
    enter(e, reference, w);
    for (; next < group->case_count && w->count < MOST_WORKERS
           && (w->count < 2 || !(w->bytes + group->cases[next].peak_bytes > room));
         next++) {
        if (group->cases[next].status != IM_STATUS_OK) {
            continue;
        }
        if (im_dataset_same(data_of(e, next), data_of(e, reference))) {
            enter(e, next, w);
        } else {
            im_quality_withhold(&group->cases[next],
                                "it does not get the reference's rows in the same batches; give "
                                "both your own data, at one --batch-size");
        }
    }
    im_pass_run(w->entrants, w->count, group, progress);
    const im_reader *reader = &w->entrants->judge.reader;
    if (im_spec_given(e->spec, "pooling") && reader->name && !reader->pooled) {
        im_case_warn(w->entrants->record, "pooling_unused",
                     "--pooling was not used, since \"%s\" is not an embedding for each token; "
                     "name one with --quality-output",
                     reader->name);
    }
    for (size_t i = 0; i < w->count; i++) {
        im_caller_close(&w->entrants[i].caller);
        im_judge_free(&w->entrants[i].judge);
        im_labels_free(&w->labels[i]);
    }
    free(w);
    return next;
}

static void score(const examination *e, const im_progress *progress)
{
    const im_group *group = e->experiment->group;
    const im_case *reference = im_group_reference(group);
    size_t index = reference ? (size_t)(reference - group->cases) : 0;
    if (!reference || !is_wanted(e, index)) {
        return;
    }
    size_t next = index + 1;
    do {
        next = run_wave(e, index, next, progress);
    } while (next < group->case_count);
    if (group->case_count == 1 && im_quality_is_known(reference) && !im_quality_leading(group)) {
        im_quality_withhold(group->cases, "there is nothing to hold it against; name a variant "
                                          "after it, or give --labels");
    }
}

void im_quality_examine(im_experiment *experiment, const im_variants *variants,
                        const im_progress *progress)
{
    im_group *group = experiment->group;
    const im_case *reference = im_group_reference(group);
    examination e = {experiment, variants, variants->feedings->spec,
                     im_alloc(variants->count, sizeof *e.data)};
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->feedings[i].input_source == i + 1) {
            e.data[i] = im_dataset_of(&variants->feedings[i]);
        }
    }
    for (size_t i = 0; i < variants->case_count; i++) {
        look_at_case(&e, i);
    }
    score(&e, progress);
    /* What was found against a reference that has failed since is withdrawn. */
    for (size_t i = 0; reference != im_group_reference(group) && i < group->case_count; i++) {
        group->cases[i].outputs = (im_agreement){0};
        im_case_drop_warning(&group->cases[i], "outputs_differ");
    }
    im_compare_figures(group);
    for (size_t i = 0; i < variants->count; i++) {
        im_dataset_free(&e.data[i]);
    }
    free(e.data);
}
