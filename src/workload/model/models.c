#include "workload/model/models.h"

#include "base/file.h"
#include "base/str.h"
#include "runtime/choice.h"
#include "spec/sweep.h"
#include "workload/model/export.h"

const im_option_set im_naming_options = {
    "Models",
    (const im_option[]){
        {"name", "NAME", IM_OPTION_TEXT, IM_OPTION_REPEATS, .letter = 'n',
         .help = "what to call a model in the reports; give one for each, in order"},
        {0},
    },
};

typedef struct {
    const im_spec *spec;
    const im_options *own;
    const im_limits *limits;
    const json_t *listed; /* --runtime */
    im_models *models;
} opening;

static const char *last_part(const char *typed)
{
    return *im_path_name(typed) ? im_path_name(typed) : typed;
}

/* The file's name, unless that would not tell it from another target. */
static const char *name_for(const im_spec *spec, size_t index)
{
    const char *given =
        json_string_value(json_array_get(json_object_get(spec->values, "name"), index));
    const char *typed = json_string_value(json_array_get(spec->targets, index));
    const char *name = last_part(typed);
    for (size_t i = 0; i < json_array_size(spec->targets); i++) {
        const char *other = json_string_value(json_array_get(spec->targets, i));
        if (!im_str_equal(other, typed) && im_str_equal(im_path_name(other), name)) {
            name = typed;
        }
    }
    return given ? given : name;
}

/* `tried` says that the runtime is one for this model, which then failed to export or to load. */
static void refuse(const opening *o, const im_model *model, const json_t *runtime, bool tried,
                   const char *reason)
{
    json_t *point = json_pack("{s{} ss sb}", "params", "label", "", "tried", tried);
    if (runtime) {
        im_runtime_mark_point(point, json_string_value(runtime), json_array_size(o->listed) > 1);
    }
    im_json_set_text(point, "name", model->name);
    im_json_set_text(point, "target", model->typed);
    im_json_set_text(point, "reason", reason);
    json_array_append_new(o->models->refused, point);
}

/* A file is read once, however many runtimes it is given to. */
static bool hash(const im_models *models, im_model *model, im_error *err)
{
    if (models->count > 1 && im_str_equal(model[-1].target, model->target)) {
        model->artifact = json_incref(model[-1].artifact);
        return true;
    }
    return im_model_hash(model, err);
}

static bool keep(const opening *o, im_model *model, const json_t *runtime, im_error *err)
{
    im_models *models = o->models;
    json_t *settings =
        im_runtime_points(model->runtime, json_string_value(runtime), o->own, o->spec->values, err);
    const json_t *params = json_object_get(json_array_get(settings, 0), "params");
    bool ok = settings && (models->locate || im_model_ask(model, params, o->limits, err));
    if (!ok && settings && model->file.format->pick) {
        refuse(o, model, runtime, true, err->message);
        *err = (im_error){0};
        im_model_close(model);
        json_decref(settings);
        return true;
    }
    models->settings[models->count++] = settings;
    return ok && hash(models, model, err);
}

static bool open_target(const opening *o, const char *typed, im_model *model, im_error *err)
{
    char *address = NULL;
    bool ok = (!o->models->locate || o->models->locate(typed, &address, err))
           && im_model_open(address ? address : typed, model, err);
    free(model->typed);
    model->typed = im_str_copy(typed);
    free(address);
    return ok;
}

/* `runtime` is one of those listed, or NULL for the usual one. */
static bool open_model(const opening *o, size_t target, const json_t *runtime, im_error *err)
{
    im_model *model = &o->models->models[o->models->count];
    im_error refusal = {0};
    bool ok =
        open_target(o, json_string_value(json_array_get(o->spec->targets, target)), model, err);
    model->name = im_str_copy(name_for(o->spec, target));
    const char *name = json_string_value(runtime);
    bool ready = ok
              && (!name || o->models->locate
                  || im_model_export(model, name, o->spec->values, o->limits, &refusal));
    if (ready && (!name || im_model_assign(model, name, &refusal))) {
        return keep(o, model, runtime, err);
    }
    if (ok) {
        refuse(o, model, runtime, !ready, refusal.message);
    }
    im_model_close(model);
    return ok;
}

static bool has_model(const im_models *models, const char *typed, const im_runtime *runtime)
{
    bool has = false;
    for (size_t i = 0; i < models->count; i++) {
        has |= im_str_equal(models->models[i].typed, typed) || models->models[i].runtime == runtime;
    }
    return has;
}

/* Twins in several formats are each meant for some of the runtimes. So a refusal counts only if it
 * leaves its target, or its runtime, with no case at all. */
static void forgive_twins(im_models *models)
{
    for (size_t i = json_array_size(models->refused); i-- > 0;) {
        const json_t *point = json_array_get(models->refused, i);
        const char *runtime = im_json_text(json_object_get(point, "params"), "runtime", NULL);
        if (!im_json_flag(point, "tried")
            && has_model(models, im_json_text(point, "target", NULL), NULL)
            && has_model(models, NULL, im_runtime_chosen(runtime, &(im_error){0}))) {
            json_array_remove(models->refused, i);
        }
    }
}

bool im_models_open(const im_spec *spec, const im_options *own, const im_limits *limits,
                    im_models *models, im_error *err)
{
    const opening o = {spec, own, limits, json_object_get(spec->values, "runtime"), models};
    size_t targets = json_array_size(spec->targets);
    size_t runtimes = IM_MAX(json_array_size(o.listed), 1);
    if (targets == 0) {
        return im_fail(err, "no model was named; try `infermeter MODEL`, or --help");
    }
    if (json_array_size(json_object_get(spec->values, "name")) > targets) {
        return im_fail(err, "there are more of --name than models; give one for each");
    }
    if (!im_runtime_check_list(o.listed, err) || !im_sweep_check_count(targets * runtimes, err)) {
        return false;
    }
    *models = (im_models){im_alloc(targets * runtimes, sizeof(im_model)),
                          im_alloc(targets * runtimes, sizeof(json_t *)), 0, json_array(),
                          models->locate};
    bool ok = true;
    for (size_t i = 0; ok && i < targets * runtimes; i++) {
        ok = open_model(&o, i / runtimes, json_array_get(o.listed, i % runtimes), err);
    }
    forgive_twins(models);
    const json_t *first = json_array_get(models->refused, 0);
    return ok
        && (models->count
            || im_fail(err, "%s: %s", im_json_text(first, "name", ""),
                       im_json_text(first, "reason", "")));
}

static im_job *add_case(const char *subject, const char *typed, const json_t *setting,
                        const char *kind, im_experiment *experiment, im_case **record)
{
    im_buffer name = {0};
    im_buffer_puts(&name, subject);
    const char *labels[] = {im_json_text(setting, "label", ""), experiment->group->label};
    for (size_t i = 0; i < IM_COUNT(labels); i++) {
        im_buffer_printf(&name, "%s%s", *labels[i] ? " " : "", labels[i]);
    }
    im_job *job = im_experiment_add_case(experiment, name.data, kind,
                                         json_object_get(setting, "params"), record);
    im_buffer_free(&name);
    im_case_identify(*record, experiment->group, subject, last_part(typed),
                     json_object_get(setting, "axes"));
    return job;
}

im_job *im_models_add_case(const im_model *model, const json_t *setting, const char *kind,
                           im_experiment *experiment, im_case **record)
{
    im_job *job = add_case(model->name, model->typed, setting, kind, experiment, record);
    json_object_set((*record)->details, "artifact", model->artifact);
    for (size_t i = 0; i < json_array_size(model->warnings); i++) {
        const json_t *warning = json_array_get(model->warnings, i);
        im_case_warn(*record, im_json_text(warning, "code", ""), "%s",
                     im_json_text(warning, "message", ""));
    }
    return job;
}

void im_models_add_refused(const im_models *models, const char *kind, im_experiment *experiment)
{
    for (size_t i = 0; i < json_array_size(models->refused); i++) {
        const json_t *point = json_array_get(models->refused, i);
        im_case *record = NULL;
        add_case(im_json_text(point, "name", ""), im_json_text(point, "target", ""), point, kind,
                 experiment, &record);
        im_case_fail(record, IM_STATUS_FAILED, im_json_text(point, "reason", ""));
    }
}

void im_models_free(im_models *models)
{
    for (size_t i = 0; i < models->count; i++) {
        im_model_close(&models->models[i]);
        json_decref(models->settings[i]);
    }
    free(models->models);
    free(models->settings);
    json_decref(models->refused);
    *models = (im_models){0};
}
