#include "workload/generate/language.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "engine/logmel/metadata.h"
#include "format/config/config.h"
#include "workload/generate/files.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL if there is none. */
static bool load_beside(const im_model *model, const char *name, json_t **json, im_error *err)
{
    json_t *folders = im_config_folders(model->file.paths[0], model->file.format);
    bool ok = true;
    *json = NULL;
    for (size_t i = 0; ok && !*json && i < json_array_size(folders); i++) {
        char *path = im_str_format("%s%s", json_string_value(json_array_get(folders, i)), name);
        ok = !im_file_exists(path) || im_jsonfile_load(path, json, err);
        free(path);
    }
    json_decref(folders);
    return ok;
}

static void lay_over(json_t *settings, json_t *more)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (more, key, value) {
        if (!json_is_null(value)) {
            json_object_set(settings, key, value);
        }
    }
}

/* genai_config.json has the sizes under "model" and "model"."decoder". */
static bool read_settings(im_language_model *language, im_error *err)
{
    json_t *config = NULL;
    json_t *genai = NULL;
    json_t *generation = NULL;
    bool ok = load_beside(language->model, "config.json", &config, err)
           && load_beside(language->model, "genai_config.json", &genai, err)
           && load_beside(language->model, "generation_config.json", &generation, err);
    json_t *sizes = json_object_get(genai, "model");
    json_t *layers[] = {json_object_get(config, "text_config"), config, generation, sizes,
                        json_object_get(sizes, "decoder")};
    for (size_t i = 0; i < IM_COUNT(layers); i++) {
        lay_over(language->settings, layers[i]);
    }
    if (im_json_flag(json_object_get(genai, "search"), "past_present_share_buffer")) {
        json_object_set_new(language->decoder, "shared", json_true());
    }
    json_decref(config);
    json_decref(genai);
    json_decref(generation);
    return ok;
}

/* The first of these that is a size; else 0. */
static int64_t size_among(const im_language_model *language, const char *const *keys)
{
    int64_t size = 0;
    for (; size <= 0 && *keys; keys++) {
        size = im_json_int(language->settings, *keys, 0);
    }
    return IM_MAX(size, 0);
}

static void set_size(const im_language_model *language, const char *key, int64_t size)
{
    if (size > 0) {
        im_json_set_int(language->decoder, key, size);
    }
}

static void add_sizes(const im_language_model *l)
{
    const im_model_file *file = &l->model->file;
    int64_t heads = size_among(l, KEYS("num_attention_heads", "decoder_attention_heads",
                                       "num_heads", "n_head", "n_heads"));
    int64_t shared_heads = size_among(l, KEYS("num_key_value_heads", "num_kv_heads"));
    int64_t head_size = size_among(l, KEYS("head_size", "head_dim", "d_kv"));
    int64_t width = size_among(l, KEYS("hidden_size", "d_model", "n_embd"));
    set_size(l, "heads", shared_heads ? shared_heads : heads);
    set_size(l, "head_size", head_size || !heads ? head_size : width / heads);
    set_size(l, "context",
             size_among(l, KEYS("context_length", "max_target_positions", "max_position_embeddings",
                                "n_positions", "max_seq_len")));
    /* A step reads only some of the experts. */
    if (file->format->weight_bytes
        && !size_among(l, KEYS("num_local_experts", "num_experts", "n_routed_experts"))) {
        set_size(l, "weight_bytes", (int64_t)file->format->weight_bytes(file));
    }
}

static bool takes(const im_model *model, const char *prefix)
{
    bool found = false;
    for (size_t i = 0; model->signature && i < model->signature->input_count; i++) {
        found |= im_str_starts(model->signature->inputs[i].name, prefix);
    }
    return found;
}

static bool add_vocabulary(const im_language_model *language, im_error *err)
{
    const im_signature *signature = language->model->signature;
    const im_port *logits = im_ports_find(signature->outputs, signature->output_count, "logits");
    if (!logits
        || !(takes(language->model, "input_ids") || takes(language->model, "decoder_input_ids"))
        || !takes(language->model, "past_")) {
        return im_fail(err, "is no decoder with a cache, which takes input_ids and past_key_values "
                            "and gives logits; export one with a task that ends in -with-past, or "
                            "time this model with `infermeter run`");
    }
    int64_t size = logits->shape.rank ? logits->shape.dims[logits->shape.rank - 1] : 0;
    size = size > 0 ? size : size_among(language, KEYS("vocab_size"));
    set_size(language, "vocabulary", size <= INT32_MAX ? size : 0);
    return json_object_get(language->decoder, "vocabulary")
        || im_fail(err, "nothing gives the size of its vocabulary; put its config.json beside it");
}

static void add_graph(const im_language_model *language, const char *key, const im_model *model)
{
    json_object_set_new(language->decoder, key,
                        json_pack("{so so}", "target", im_json_from_text(model->target),
                                  "signature", im_signature_to_json(model->signature)));
}

static bool add_sibling(im_language_model *language, const char *stem, const char *key,
                        im_model *model, im_error *err)
{
    char *sibling = im_language_sibling(language->model->address, stem);
    bool ok =
        (sibling
         || im_fail(err, "needs the export's %s, under that name; put it in the same folder", stem))
        && im_model_open(sibling, model, err);
    if (ok) {
        add_graph(language, key, model);
    }
    free(sibling);
    return ok;
}

static bool add_graphs(im_language_model *l, im_error *err)
{
    const im_model *step = l->model;
    bool later = im_str_starts(im_path_name(step->address), "decoder_with_past_model");
    add_sizes(l);
    add_graph(l, "step", step);
    if (!add_vocabulary(l, err)
        || (later && !add_sibling(l, "decoder_model", "first", &l->first, err))) {
        return false;
    }
    bool encodes = takes(later ? &l->first : step, "encoder_hidden_states");
    bool ok = !encodes || add_sibling(l, "encoder_model", "encoder", &l->encoder, err);
    l->encoding = !encodes                             ? IM_DECODER_ONLY
                : takes(&l->encoder, "input_features") ? IM_ENCODES_AUDIO
                                                       : IM_ENCODES_TEXT;
    return ok;
}

static bool add_frontend(im_language_model *language, im_error *err)
{
    json_t *json = NULL;
    im_metadata metadata = {0};
    im_logmel_config config;
    bool ok = load_beside(language->model, "preprocessor_config.json", &json, err)
           && (json
               || im_fail(err, "has no preprocessor_config.json to say how it hears; put "
                               "the model's beside it"))
           && im_metadata_parse(json, &metadata, err)
           && (!metadata.extractor
               || im_fail(err, "hears through %s, which generate lacks; use a Whisper model",
                          metadata.extractor))
           && im_metadata_frontend(&metadata, NULL, NULL, &config, err);
    language->frontend = ok ? im_logmel_config_to_json(&config) : NULL;
    im_metadata_free(&metadata);
    json_decref(json);
    return ok;
}

/* One file that holds a whole model says all that there is to say of it to its runtime. */
bool im_language_open(const im_model *model, im_language_model *language, im_error *err)
{
    im_language_model *l = language;
    *l = (im_language_model){model, .decoder = json_object(), .settings = json_object()};
    bool ok = true;
    if (!model->runtime->decoder) {
        ok = (model->signature
              || im_fail(err, "does not declare its inputs, so it cannot be decoded with; give an "
                              "export that does, or time it with `infermeter run`"))
          && read_settings(l, err) && add_graphs(l, err);
    } else if (model->file.format->pick) {
        ok = read_settings(l, err);
        l->encoding = !im_json_flag(l->settings, "is_encoder_decoder") ? IM_DECODER_ONLY
                    : size_among(l, KEYS("num_mel_bins"))              ? IM_ENCODES_AUDIO
                                                                       : IM_ENCODES_TEXT;
    }
    return ok && (l->encoding != IM_ENCODES_AUDIO || add_frontend(l, err))
        && (!l->encoding || json_is_integer(json_object_get(l->settings, "decoder_start_token_id"))
            || im_fail(err, "nothing gives its decoder_start_token_id; put the model's config.json "
                            "beside it"));
}

bool im_language_add_stage(const im_language_model *language, const json_t *params, size_t capacity,
                           bool choose, im_job *job, im_error *err)
{
    json_t *extra = json_pack("{so sb sO*}", "decoder", json_copy(language->decoder), "choose",
                              choose, "frontend", language->frontend);
    im_json_set_int(json_object_get(extra, "decoder"), "capacity", (int64_t)capacity);
    bool ok = im_model_add_stage(language->model, "model", params, extra, job, err);
    json_decref(extra);
    return ok;
}

/* An id, or an array or an object of them. */
static json_t *ids_of(json_t *value)
{
    json_t *ids = json_array();
    const char *key = NULL;
    json_t *id = NULL;
    json_object_foreach (value, key, id) {
        json_array_append(ids, id);
    }
    json_array_extend(ids, value);
    if (json_is_integer(value)) {
        json_array_append(ids, value);
    }
    return ids;
}

json_t *im_language_opening(const im_language_model *language)
{
    const json_t *s = language->settings;
    json_t *languages = json_object_get(s, "lang_to_id");
    json_t *parts[] = {json_object_get(s, "decoder_start_token_id"),
                       json_object_get(s, "forced_bos_token_id"),
                       json_object_iter_value(json_object_iter(languages)),
                       json_object_get(json_object_get(s, "task_to_id"), "transcribe"),
                       json_object_get(s, "no_timestamps_token_id")};
    json_t *ids = json_array();
    for (size_t i = 0; language->encoding && i < IM_COUNT(parts); i++) {
        if (json_is_integer(parts[i])) {
            json_array_append(ids, parts[i]);
        }
    }
    return ids;
}

json_t *im_language_rules(const im_language_model *language)
{
    const json_t *s = language->settings;
    return json_pack("{so so so so}", "ends", ids_of(json_object_get(s, "eos_token_id")),
                     "suppressed", ids_of(json_object_get(s, "suppress_tokens")),
                     "suppressed_first", ids_of(json_object_get(s, "begin_suppress_tokens")),
                     "languages",
                     ids_of(language->frontend ? json_object_get(s, "lang_to_id") : NULL));
}

void im_language_close(im_language_model *language)
{
    im_model_close(&language->first);
    im_model_close(&language->encoder);
    json_decref(language->decoder);
    json_decref(language->settings);
    json_decref(language->frontend);
    *language = (im_language_model){0};
}
