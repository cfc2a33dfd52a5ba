#include "workload/generate/words.h"

#include "base/str.h"
#include "workload/generate/files.h"

#include <string.h>

bool im_words_open(im_words *words, const im_model *model, const im_spec *spec,
                   const im_limits *limits, im_error *err)
{
    const char *named = im_json_text(spec->values, "tokenizer", NULL);
    words->own = !named && model->runtime->decoder && model->runtime->decoder->tokenize;
    char *name = named || words->own ? im_str_copy(named) : im_language_tokenizer(model->address);
    words->found = words->own || name;
    bool ok = !name || im_encoder_open(&words->encoder, name, 0, spec->values, limits, err);
    free(name);
    return ok;
}

/* Takes over the value. The caller frees what the reply has under `wanted`, which may be NULL. */
static bool ask(im_worker *worker, const char *key, json_t *value, const char *wanted,
                json_t **found, im_error *err)
{
    json_t *request = json_pack("{so}", key, value);
    json_t *reply = NULL;
    bool ok = im_worker_control(worker, 0, request, &reply, err);
    *found = json_incref(json_object_get(reply, wanted));
    json_decref(request);
    json_decref(reply);
    return ok;
}

bool im_words_encode(im_words *words, im_worker *worker, const char *text, json_t **ids,
                     im_error *err)
{
    if (words->own) {
        return ask(worker, "text", im_json_from_text(text), "ids", ids, err);
    }
    im_token_ids found = {0};
    bool ok = im_encoder_encode(&words->encoder, (im_bytes){(const uint8_t *)text, strlen(text)},
                                &found, err);
    *ids = json_array();
    for (size_t i = 0; ok && i < found.count; i++) {
        json_array_append_new(*ids, json_integer(found.ids[i]));
    }
    return ok;
}

json_t *im_words_decode(const im_words *words, im_worker *worker, json_t *ids)
{
    im_error ignored = {0};
    json_t *text = NULL;
    if (words->own) {
        ask(worker, "ids", json_incref(ids), "text", &text, &ignored);
        return text;
    }
    im_buffer bytes = {0};
    uint32_t *values = im_alloc(json_array_size(ids), sizeof *values);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        values[i] = (uint32_t)json_integer_value(json_array_get(ids, i));
    }
    if (words->encoder.native
        && im_tokenizer_decode(words->encoder.native, (im_token_ids){values, json_array_size(ids)},
                               &bytes, &ignored)) {
        text = im_json_from_text(im_buffer_text(&bytes));
    }
    im_buffer_free(&bytes);
    free(values);
    return text;
}

void im_words_close(im_words *words)
{
    im_encoder_close(&words->encoder);
}
