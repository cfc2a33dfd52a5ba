#include "workload/pipeline/source.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "format/hub/hub.h"
#include "format/registry.h"
#include "workload/pipeline/parse.h"
#include "workload/pipeline/paths.h"
#include "workload/pipeline/stage.h"

#include <string.h>

static bool has_stem(const char *name, const char *other)
{
    const char *dot = strrchr(other, '.');
    const char *own = strrchr(name, '.');
    return dot && own && dot - other == own - name
        && strncmp(name, other, (size_t)(own - name)) == 0;
}

/* Two forms of one model go by their whole names. */
static void tell_apart(json_t *stages)
{
    for (size_t i = 0; i < IM_MIN(json_array_size(stages), IM_MAX_STAGES); i++) {
        json_t *stage = json_array_get(stages, i);
        const char *name = im_json_text(stage, "model", "");
        for (size_t j = 0; j < json_array_size(stages); j++) {
            if (j != i && has_stem(name, im_json_text(json_array_get(stages, j), "model", ""))) {
                im_json_set_text(stage, "name", name);
            }
        }
    }
}

static bool list_models(const char *folder, json_t **json, im_error *err)
{
    char **names = NULL;
    size_t count = 0;
    bool ok = im_file_list(folder, &names, &count, err);
    *json = json_object();
    json_t *stages = im_json_child_array(*json, "stages");
    for (size_t i = 0; i < count; i++) {
        if (im_format_by_name(names[i])) {
            json_array_append_new(stages, json_pack("{so}", "model", im_json_from_text(names[i])));
        }
        free(names[i]);
    }
    free(names);
    tell_apart(stages);
    return ok
        && (json_array_size(stages)
            || im_fail(err,
                       "the folder %s holds neither pipeline.json nor a model; name a manifest, or "
                       "a folder with --compiled",
                       folder));
}

bool im_pipeline_find_manifest(im_spec *spec, im_error *err)
{
    json_t *targets = spec->targets;
    const char *named = json_string_value(json_array_get(targets, 0));
    const char *compiled = im_json_text(spec->values, "compiled", NULL);
    if (json_array_size(targets) > 1 || (named && im_format_by_name(named))) {
        return im_fail(err, "pipeline takes one manifest; list the models in it, or name their "
                            "folder with --compiled");
    }
    if (compiled && !im_file_is_folder(compiled)) {
        return im_fail(err, "--compiled: %s is not a folder; name the one that holds the models",
                       compiled);
    }
    char *usual = im_pipeline_locate(named      ? named
                                     : compiled ? compiled
                                                : ".",
                                     "pipeline.json", false);
    if (im_file_exists(usual)) {
        json_array_clear(targets);
        json_array_append_new(targets, im_json_from_text(usual));
    }
    free(usual);
    return true;
}

bool im_pipeline_read(im_pipeline *pipeline, im_error *err)
{
    const char *named = json_string_value(json_array_get(pipeline->spec->targets, 0));
    const char *compiled = im_json_text(pipeline->spec->values, "compiled", NULL);
    pipeline->path = named && !im_file_is_folder(named) ? im_str_copy(named) : NULL;
    pipeline->folder = pipeline->path ? im_path_folder(named)
                                      : im_str_copy(named      ? named
                                                    : compiled ? compiled
                                                               : ".");
    pipeline->model_folder = im_str_copy(compiled ? compiled : pipeline->folder);
    json_t *json = NULL;
    json_t *dims = json_object_get(pipeline->spec->values, "dim");
    bool ok = (pipeline->path ? im_jsonfile_load(pipeline->path, &json, err)
                              : list_models(pipeline->model_folder, &json, err))
           && (im_manifest_parse(json, dims, &pipeline->manifest, err)
               || im_error_context(err, "%s",
                                   pipeline->path ? pipeline->path : pipeline->model_folder));
    im_hub_advance(ok ? json : NULL);
    json_decref(json);
    return ok;
}

static void move_paths(const im_pipeline *pipeline, json_t *stage, const char *folder)
{
    if (!im_spec_given(pipeline->spec, "compiled")) {
        im_pipeline_move_path(json_object_get(stage, "model"), pipeline->folder, folder, false);
    }
    im_pipeline_move_path(json_object_get(stage, "tokenizer"), pipeline->folder, folder, true);
    im_pipeline_move_path(json_object_get(stage, "audio"), pipeline->folder, folder, false);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage, "inputs"), name, value) {
        im_pipeline_move_path(im_names_tensor_file(json_string_value(value)) ? value : NULL,
                              pipeline->folder, folder, false);
    }
}

static void write_placement(const im_pipeline *pipeline, const im_pipeline_stage *stage,
                            json_t *json)
{
    static const char *const keys[] = {"runtime", "device", "threads", "set"};
    json_t *params = im_pipeline_params(stage, stage->chosen, pipeline->spins);
    for (size_t i = 0; i < IM_COUNT(keys); i++) {
        json_t *value = json_object_get(params, keys[i]);
        if (value) {
            json_object_set(json, keys[i], value);
        } else {
            json_object_del(json, keys[i]);
        }
    }
    json_decref(params);
}

json_t *im_pipeline_settled_manifest(const im_pipeline *pipeline)
{
    const char *destination = im_json_text(pipeline->spec->values, "export_manifest", "-");
    char *folder = im_str_equal(destination, "-") ? im_str_copy(pipeline->folder)
                                                  : im_path_folder(destination);
    json_t *json = json_deep_copy(pipeline->manifest.json);
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[i];
        json_t *entry = json_array_get(json_object_get(json, "stages"), i);
        move_paths(pipeline, entry, folder);
        if (stage->plan->kind == IM_STAGE_MODEL && stage->status == IM_STATUS_OK) {
            write_placement(pipeline, stage, entry);
        }
    }
    free(folder);
    return json;
}
