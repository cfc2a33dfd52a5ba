/* Where the manifest comes from, where its files are, and the manifest that is written back. */
#include "workload/pipeline/pipeline.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "format/hub/hub.h"
#include "runtime/onnxruntime/onnxruntime.h"

#include <string.h>

static bool is_model(const char *path)
{
    return im_str_ends(path, ".onnx") || im_runtime_for(path) != &im_onnxruntime;
}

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
        char *path = im_path_join(folder, names[i]);
        if (is_model(path)) {
            json_array_append_new(stages, json_pack("{so}", "model", im_json_from_text(names[i])));
        }
        free(path);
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

static bool find_manifest(im_pipeline *pipeline, im_error *err)
{
    const json_t *targets = pipeline->spec->targets;
    const char *named = json_string_value(json_array_get(targets, 0));
    const char *compiled = im_json_text(pipeline->spec->values, "compiled", NULL);
    if (json_array_size(targets) > 1 || (named && is_model(named))) {
        return im_fail(err, "pipeline takes one manifest; list the models in it, or name their "
                            "folder with --compiled");
    }
    if (compiled && !im_file_is_folder(compiled)) {
        return im_fail(err, "--compiled: %s is not a folder; name the one that holds the models",
                       compiled);
    }
    if (named && !im_file_is_folder(named)) {
        pipeline->path = im_str_copy(named);
        pipeline->folder = im_path_folder(named);
    } else {
        pipeline->folder = im_str_copy(named ? named : compiled ? compiled : ".");
        char *usual = im_pipeline_locate(pipeline->folder, "pipeline.json", false);
        pipeline->path = im_file_exists(usual) ? im_str_copy(usual) : NULL;
        free(usual);
    }
    pipeline->model_folder = im_str_copy(compiled ? compiled : pipeline->folder);
    return true;
}

bool im_pipeline_read(im_pipeline *pipeline, im_error *err)
{
    json_t *json = NULL;
    json_t *dims = json_object_get(pipeline->spec->values, "dim");
    bool ok = find_manifest(pipeline, err)
           && (pipeline->path ? im_jsonfile_load(pipeline->path, &json, err)
                              : list_models(pipeline->model_folder, &json, err))
           && (im_manifest_parse(json, dims, &pipeline->manifest, err)
               || im_error_context(err, "%s",
                                   pipeline->path ? pipeline->path : pipeline->model_folder));
    json_decref(json);
    return ok;
}

/* The length of a library's prefix, as in "hf:", or 0. */
static size_t prefix_length(const char *typed, bool may_be_a_name)
{
    size_t length = strspn(typed, "abcdefghijklmnopqrstuvwxyz");
    return typed[length] == ':' && (may_be_a_name || im_str_starts(typed, "python:")) ? length + 1
                                                                                      : 0;
}

/* Whether the text after any prefix is a path, as opposed to the name of a module or of a model on
 * the hub. */
static bool names_path(const char *folder, const char *typed, bool may_be_a_name)
{
    if (im_hub_is_url(typed) || im_str_starts(typed, "python:")) {
        return strstr(typed, ".py:");
    }
    char *path = im_path_join(folder, typed + prefix_length(typed, may_be_a_name));
    bool is = !may_be_a_name || im_str_ends(path, ".json") || im_file_exists(path);
    free(path);
    return is;
}

static char *move_under(const char *folder, const char *typed, bool may_be_a_name)
{
    size_t prefix = prefix_length(typed, may_be_a_name);
    char *path = im_str_equal(folder, ".") ? im_str_copy(typed + prefix)
                                           : im_path_join(folder, typed + prefix);
    char *moved = im_str_format("%.*s%s", (int)prefix, typed, path);
    free(path);
    return moved;
}

char *im_pipeline_locate(const char *folder, const char *typed, bool may_be_a_name)
{
    return move_under(names_path(folder, typed, may_be_a_name) ? folder : ".", typed,
                      may_be_a_name);
}

/* The path from one folder to another, each given in full and with a slash at its end. */
static char *relative_way(const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        shared = from[i] == '/' ? i + 1 : shared;
    }
    im_buffer way = {0};
    for (const char *c = from + shared; *c; c++) {
        im_buffer_puts(&way, *c == '/' ? "../" : "");
    }
    im_buffer_puts(&way, to + shared);
    char *path = way.size ? im_str_copy_n(way.data, way.size - 1) : im_str_copy(".");
    im_buffer_free(&way);
    return path;
}

static char *in_full(const char *folder)
{
    char *real = realpath(folder, NULL);
    char *full = im_str_format("%s/", real && real[1] ? real : "");
    free(real);
    return full;
}

static char *way_between(const char *from, const char *to)
{
    char *ends[] = {in_full(from), in_full(to)};
    char *way = relative_way(ends[0], ends[1]);
    free(ends[0]);
    free(ends[1]);
    return way;
}

static void move_path(json_t *value, const char *folder, const char *way, bool may_be_a_name)
{
    const char *typed = json_string_value(value);
    if (typed && names_path(folder, typed, may_be_a_name)) {
        char *moved = move_under(way, typed, may_be_a_name);
        json_string_set(value, moved);
        free(moved);
    }
}

static void move_paths(const im_pipeline *pipeline, json_t *stage, const char *way)
{
    if (!im_spec_given(pipeline->spec, "compiled")) {
        move_path(json_object_get(stage, "model"), pipeline->folder, way, false);
    }
    move_path(json_object_get(stage, "tokenizer"), pipeline->folder, way, true);
    move_path(json_object_get(stage, "audio"), pipeline->folder, way, false);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage, "inputs"), name, value) {
        move_path(im_manifest_is_data_file(value) ? value : NULL, pipeline->folder, way, false);
    }
}

static void write_placement(const im_pipeline *pipeline, const im_pipeline_stage *stage,
                            json_t *json)
{
    static const char *const keys[] = {"device", "threads", "set"};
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
    char *way = way_between(folder, pipeline->folder);
    json_t *json = json_deep_copy(pipeline->manifest.json);
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_pipeline_stage *stage = &pipeline->stages[i];
        json_t *entry = json_array_get(json_object_get(json, "stages"), i);
        move_paths(pipeline, entry, way);
        if (stage->plan->kind == IM_STAGE_MODEL && stage->status == IM_STATUS_OK) {
            write_placement(pipeline, stage, entry);
        }
    }
    free(way);
    free(folder);
    return json;
}
