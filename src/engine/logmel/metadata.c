#include "engine/logmel/metadata.h"

#include "base/str.h"

#include <string.h>

static const char *const required_keys[] = {"n_mels", "max_seconds", "sample_rate", "hop_length"};

/* Beside a model's other facts, a word such as "window" or "log" may mean anything. */
static const char *const top_level_keys[] = {"n_mels", "max_seconds", "sample_rate", "hop_length",
                                             "n_fft",  "win_length",  "f_min",       "f_max"};

static bool is_among(const char *key, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (im_str_equal(key, keys[i])) {
            return true;
        }
    }
    return false;
}

static const char *kind_of(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT: return "an object";
    case JSON_ARRAY: return "a list";
    case JSON_STRING: return "text";
    case JSON_NULL: return "null";
    case JSON_TRUE: return "true";
    case JSON_FALSE: return "false";
    default: return "a number";
    }
}

static const json_t *stated(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* A later value replaces an earlier one. */
static bool take_setting(im_metadata *metadata, const char *key, const json_t *value, im_error *err)
{
    im_logmel_config trial = {0};
    if (!value || json_is_null(value)) {
        return true;
    }
    if (!im_logmel_set(&trial, key, value, err)) {
        return false;
    }
    json_object_set_new(metadata->settings, im_logmel_key(key), json_deep_copy(value));
    return true;
}

static bool take_top_level(const json_t *json, im_metadata *metadata, im_error *err)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        if (is_among(im_logmel_key(key), top_level_keys, IM_COUNT(top_level_keys))
            && !take_setting(metadata, key, value, err)) {
            return false;
        }
    }
    return true;
}

static bool take_variant(const json_t *name, im_metadata *metadata, im_error *err)
{
    im_logmel_config config;
    if (!json_is_string(name)) {
        return im_fail(err, "variant is %s, but must be a name such as \"whisper\"", kind_of(name));
    }
    if (!im_logmel_variant(json_string_value(name), &config, err)) {
        return false;
    }
    metadata->variant = config.variant;
    return true;
}

static bool take_section_entry(im_metadata *metadata, const char *key, const json_t *value,
                               im_error *err)
{
    if (json_is_null(value)) {
        return true;
    }
    if (im_str_equal(key, "variant")) {
        return take_variant(value, metadata, err);
    }
    if (im_logmel_key(key)) {
        return take_setting(metadata, key, value, err);
    }
    /* Keys that others use for the variant, and also for labels of their own. */
    bool may_name = im_str_equal(key, "name") || im_str_equal(key, "type");
    if (im_str_equal(key, "center") && json_is_boolean(value)) {
        if (json_is_false(value)) {
            im_json_set_text(metadata->settings, "edges", "none");
        }
    } else if (!may_name || metadata->variant || !take_variant(value, metadata, err)) {
        json_array_append_new(metadata->ignored, json_string(key));
    }
    return true;
}

static bool take_section(const json_t *section, const char *name, im_metadata *metadata,
                         im_error *err)
{
    if (json_is_string(section)) {
        return take_variant(section, metadata, err);
    }
    if (section && !json_is_object(section)) {
        return im_fail(err, "%s is %s, but must be an object of settings", name, kind_of(section));
    }
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)section, key, value) {
        if (!take_section_entry(metadata, key, value, err)) {
            return im_error_context(err, "%s", name);
        }
    }
    return true;
}

static bool take_name(const json_t *json, const char *key, char **name, im_error *err)
{
    const json_t *value = stated(json, key);
    *name = im_str_copy(json_string_value(value));
    return !value || *name || im_fail(err, "%s is %s, but must be a name", key, kind_of(value));
}

static bool parse_model(const json_t *json, im_metadata *metadata, im_error *err)
{
    metadata->kind = IM_METADATA_MODEL;
    return take_top_level(json, metadata, err)
        && take_section(stated(json, "frontend"), "frontend", metadata, err)
        && take_name(json, "input_features_name", &metadata->features_name, err)
        && take_name(json, "frame_mask_name", &metadata->mask_name, err)
        && take_name(json, "endpoint_output_name", &metadata->output_name, err);
}

/* WhisperFeatureExtractor's own defaults. Its filters end at 8 kHz whatever the sample rate. */
static bool parse_whisper_extractor(const json_t *json, im_metadata *metadata, im_error *err)
{
    metadata->variant = "whisper";
    im_json_set_int(metadata->settings, "max_seconds", 30);
    im_json_set_int(metadata->settings, "f_max", 8000);
    if (im_json_flag(json, "do_normalize")) {
        im_json_set_text(metadata->settings, "normalize_waveform", "before_padding");
    }
    static const char *const unapplied[] = {"dither", "padding_value"};
    for (size_t i = 0; i < IM_COUNT(unapplied); i++) {
        if (im_json_number(json, unapplied[i], 0) != 0) {
            json_array_append_new(metadata->ignored, json_string(unapplied[i]));
        }
    }
    return take_top_level(json, metadata, err);
}

static bool parse_preprocessor(const json_t *json, im_metadata *metadata, im_error *err)
{
    const char *extractor = im_json_text(json, "feature_extractor_type", "");
    metadata->kind = IM_METADATA_PREPROCESSOR;
    if (im_str_equal(extractor, "WhisperFeatureExtractor")) {
        return parse_whisper_extractor(json, metadata, err)
            && take_setting(metadata, "padding_side", stated(json, "padding_side"), err);
    }
    /* Where both stand, feature_size is often 1 and the other is the truth. */
    metadata->extractor = im_str_copy(extractor);
    return take_top_level(json, metadata, err)
        && take_setting(metadata, "num_mel_bins", stated(json, "num_mel_bins"), err);
}

static bool begin(const json_t *json, im_metadata *metadata, im_error *err)
{
    *metadata = (im_metadata){.settings = json_object(), .ignored = json_array()};
    return json_is_object(json)
        || im_fail(err, "the metadata is %s, but must be an object such as {\"n_mels\": 80, ...}",
                   kind_of(json));
}

bool im_metadata_parse(const json_t *json, im_metadata *metadata, im_error *err)
{
    bool hugging_face = stated(json, "feature_extractor_type") && !stated(json, "frontend");
    return begin(json, metadata, err)
        && (hugging_face ? parse_preprocessor : parse_model)(json, metadata, err);
}

bool im_metadata_parse_checkpoint(const json_t *json, im_metadata *metadata, im_error *err)
{
    const json_t *facts = stated(json, "metadata");
    if (!begin(json, metadata, err)) {
        return false;
    }
    metadata->kind = IM_METADATA_CHECKPOINT;
    im_json_set_int(metadata->settings, "n_mels", 80);
    im_json_set_int(metadata->settings, "sample_rate", 16000);
    im_json_set_int(metadata->settings, "hop_length", 160);
    im_json_set_number(metadata->settings, "max_seconds", 8);
    if (!take_section(stated(facts, "feature_config"), "metadata.feature_config", metadata, err)
        || !take_setting(metadata, "max_seconds", stated(facts, "max_seconds"), err)) {
        return false;
    }
    const json_t *model_mels = stated(stated(json, "model_config"), "n_mels");
    return take_setting(metadata, "n_mels", model_mels, err)
        || im_error_context(err, "model_config");
}

bool im_metadata_checkpoint_has_sizes(const json_t *json)
{
    const json_t *facts = stated(json, "metadata");
    return stated(stated(json, "model_config"), "n_mels") || stated(facts, "feature_config")
        || stated(facts, "max_seconds");
}

bool im_metadata_is_about_audio(const im_metadata *metadata)
{
    return json_object_size(metadata->settings) > 0 || metadata->variant || metadata->features_name
        || metadata->mask_name || metadata->output_name;
}

bool im_metadata_check_complete(const im_metadata *metadata, const json_t *overrides, im_error *err)
{
    im_buffer missing = {0};
    for (size_t i = 0; metadata->kind == IM_METADATA_MODEL && i < IM_COUNT(required_keys); i++) {
        const char *key = required_keys[i];
        if (!stated(metadata->settings, key) && !stated(overrides, key)) {
            im_buffer_separate(&missing, ", ");
            im_buffer_puts(&missing, key);
        }
    }
    bool ok = missing.size == 0
           || im_fail(err, "the metadata lacks %s; add %s under \"frontend\" or at the top level",
                      missing.data, strchr(missing.data, ',') ? "them" : "it");
    im_buffer_free(&missing);
    return ok;
}

void im_metadata_free(im_metadata *metadata)
{
    json_decref(metadata->settings);
    json_decref(metadata->ignored);
    free(metadata->extractor);
    free(metadata->features_name);
    free(metadata->mask_name);
    free(metadata->output_name);
    *metadata = (im_metadata){0};
}

bool im_metadata_frontend(const im_metadata *metadata, const char *variant, const json_t *overrides,
                          im_logmel_config *config, im_error *err)
{
    json_t *all = json_object();
    variant = variant ? variant : metadata->variant;
    im_json_set_text(all, "variant", variant ? variant : "whisper");
    /* These two describe turn detectors, which listen to the end of what was said. */
    if (metadata->kind == IM_METADATA_MODEL || metadata->kind == IM_METADATA_CHECKPOINT) {
        im_json_set_text(all, "keep", "last");
    }
    json_object_update(all, metadata->settings);
    json_object_update(all, (json_t *)overrides);

    bool ok = im_logmel_config_from_json(all, config, err);
    json_decref(all);
    return ok;
}
