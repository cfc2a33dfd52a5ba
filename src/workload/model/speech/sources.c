#include "workload/model/speech/setup.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "format/hub/hub.h"
#include "format/registry.h"

static bool read_flags(const im_spec *spec, im_speech_setup *setup, im_error *err)
{
    im_logmel_config trial = {0};
    setup->timed = im_json_flag(spec->values, "include_frontend");
    setup->from_audio = setup->timed || im_spec_given(spec, "audio");
    setup->overrides = json_object();

    const char *variant = im_json_text(spec->values, "frontend", NULL);
    if (variant && !im_logmel_variant(variant, &trial, err)) {
        return im_error_context(err, "--frontend");
    }
    setup->variant = trial.variant;

    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(spec->values, "frontend_set"), key, value) {
        if (!im_logmel_set(&trial, key, value, err)) {
            return im_error_context(err, "--frontend-set");
        }
        json_object_set(setup->overrides, im_logmel_key(key), value);
    }
    return true;
}

static void forget_metadata(im_speech_setup *setup)
{
    im_metadata_free(&setup->metadata);
    free(setup->metadata_path);
    setup->metadata_path = NULL;
}

static bool read_file(const char *path, im_speech_setup *setup, im_error *err)
{
    json_t *json = NULL;
    char *fetched = NULL;
    setup->metadata_path = im_str_copy(path);
    bool ok = (!im_hub_is_url(path) || im_hub_fetch(path, &fetched, err))
           && im_jsonfile_load(fetched ? fetched : path, &json, err)
           && (im_metadata_parse(json, &setup->metadata, err) || im_error_context(err, "%s", path));
    json_decref(json);
    free(fetched);
    return ok;
}

/* Does nothing if there is no such file. */
static bool read_near(const char *target, const char *name, im_speech_setup *setup, im_error *err)
{
    char *folder = im_path_folder(target);
    char *path = im_str_equal(folder, ".") ? im_str_copy(name) : im_path_join(folder, name);
    bool ok = !im_file_exists(path) || read_file(path, setup, err);
    free(path);
    free(folder);
    return ok;
}

/* Vision models have a file of this name too, so it is read only when a front end must run.
 * Hugging Face repositories keep it one folder above their exported models. */
static bool read_preprocessor(const im_model *model, im_speech_setup *setup, im_error *err)
{
    static const char *const names[] = {"preprocessor_config.json", "../preprocessor_config.json"};
    char *folder = im_path_folder(model->file.paths[0]);
    size_t places = im_str_equal(im_path_name(folder), model->file.format->name) ? 2 : 1;
    free(folder);
    for (size_t i = 0; i < places && !setup->metadata_path; i++) {
        if (!read_near(model->file.paths[0], names[i], setup, err)) {
            return false;
        }
        const im_metadata *found = &setup->metadata;
        if (found->kind != IM_METADATA_PREPROCESSOR
            || (setup->variant && found->variant
                && !im_str_equal(setup->variant, found->variant))) {
            forget_metadata(setup);
        }
    }
    return true;
}

/* For a model that declares no inputs: whether the user gives them, or another model can. */
static bool has_other_inputs(const im_feeding *feeding, bool borrows)
{
    const im_spec *spec = feeding->spec;
    bool has = im_spec_given(spec, "shape") || im_spec_given(spec, "input")
            || im_spec_given(spec, "inputs");
    for (size_t i = 0; borrows && i < json_array_size(spec->targets); i++) {
        const char *target = json_string_value(json_array_get(spec->targets, i));
        has = has || im_format_by_name(target) != feeding->model->file.format;
    }
    return has;
}

static bool find_metadata(const im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    const char *named = im_json_text(feeding->spec->values, "metadata", NULL);
    const json_t *checkpoint = json_object_get(feeding->model->answer.facts, "checkpoint");
    if (named) {
        return read_file(named, setup, err);
    }
    if (!setup->is_speech && !feeding->signature
        && has_other_inputs(feeding, checkpoint && !im_metadata_checkpoint_has_sizes(checkpoint))) {
        return true;
    }
    if (checkpoint) {
        return im_metadata_parse_checkpoint(checkpoint, &setup->metadata, err);
    }
    if (!feeding->model->file.paths || !im_file_exists(feeding->model->target)) {
        return true;
    }
    if (!read_near(feeding->model->file.paths[0], "model_metadata.json", setup, err)) {
        return false;
    }
    /* Other tools write files of that name, which must not stop a plain run. */
    if (!setup->is_speech && !im_spec_given(feeding->spec, "model")
        && !im_metadata_is_about_audio(&setup->metadata)) {
        forget_metadata(setup);
    }
    return setup->metadata_path || !setup->from_audio
        || read_preprocessor(feeding->model, setup, err);
}

static bool check_frontend_known(const im_speech_setup *setup, im_error *err)
{
    if (!setup->from_audio || setup->variant) {
        return true;
    }
    if (setup->metadata.extractor) {
        return im_fail(err,
                       "%s: feature_extractor_type is \"%s\", but only \"WhisperFeatureExtractor\" "
                       "is known; name the nearest variant with --frontend",
                       setup->metadata_path, setup->metadata.extractor);
    }
    return setup->metadata.kind != IM_METADATA_NONE
        || im_fail(err,
                   "%s needs a front end, and no model_metadata.json or preprocessor_config.json "
                   "lies beside the model; name one with --frontend, or give --metadata",
                   setup->timed ? "--include-frontend" : "--audio");
}

bool im_speech_read_sources(const im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    const im_spec *spec = feeding->spec;
    if (!read_flags(spec, setup, err)) {
        return false;
    }
    setup->is_speech = setup->from_audio || setup->variant || json_object_size(setup->overrides)
                    || im_spec_given(spec, "frames");
    if (!find_metadata(feeding, setup, err) || !check_frontend_known(setup, err)) {
        return false;
    }
    setup->is_speech |= setup->metadata.kind != IM_METADATA_NONE;
    bool ok = im_metadata_check_complete(&setup->metadata, setup->overrides, err)
           && im_metadata_frontend(&setup->metadata, setup->variant, setup->overrides,
                                   &setup->config, err);
    return ok || (setup->metadata_path && im_error_context(err, "%s", setup->metadata_path));
}

bool im_speech_states(const im_speech_setup *setup, const char *key)
{
    return json_object_get(setup->overrides, key) || json_object_get(setup->metadata.settings, key);
}

const char *im_speech_origin(const im_speech_setup *setup, const char *key)
{
    if (json_object_get(setup->overrides, key)) {
        return "--frontend-set";
    }
    return setup->metadata_path ? setup->metadata_path : "the checkpoint";
}

void im_speech_setup_free(im_speech_setup *setup)
{
    forget_metadata(setup);
    json_decref(setup->overrides);
    im_signature_free(&setup->checkpoint_signature);
    *setup = (im_speech_setup){0};
}
