#include "workload/model/text/encoder.h"

#include "base/str.h"

#include <string.h>

static bool open_python(im_encoder *encoder, const json_t *values, const im_limits *limits,
                        im_error *err)
{
    json_t *params = json_pack("{sO*}", "python", json_object_get(values, "python"));
    json_t *keys = json_pack("{sI sb}", "max_length", (json_int_t)encoder->options.max_length,
                             "no_template", encoder->options.no_template);
    encoder->lacking = im_str_copy(err->message);
    encoder->way.library = IM_LIBRARY_HF;
    encoder->python = (im_throwaway){&encoder->job, .limits = limits};
    bool ok = im_implementation_add_stage(&encoder->way, params, keys, &encoder->job, err)
           && im_throwaway_load(&encoder->python, err);
    json_decref(params);
    json_decref(keys);
    return ok
        || im_fail(err, "%s, and Python's tokenizers could not stand in: %s", encoder->lacking,
                   err->message);
}

static bool open_with(im_encoder *encoder, const char *name, im_encode_options options,
                      const json_t *values, const im_limits *limits, im_error *err)
{
    *encoder = (im_encoder){.way = {.name = im_str_copy(name)}, .options = options};
    encoder->way.target = encoder->way.name;
    const im_tokenizer_file *file = &encoder->way.file;
    bool unsupported = false;
    if (!im_tokenizer_locate(name, &encoder->way.file, err)) {
        return false;
    }
    return im_tokenizer_open(file->path, file->encoding, &encoder->native, &unsupported, err)
        || (unsupported && open_python(encoder, values, limits, err));
}

bool im_encoder_open(im_encoder *encoder, const char *name, size_t max_length, const json_t *values,
                     const im_limits *limits, im_error *err)
{
    return open_with(encoder, name, (im_encode_options){.max_length = max_length}, values, limits,
                     err);
}

bool im_encoder_open_bare(im_encoder *encoder, const char *name, const json_t *values,
                          const im_limits *limits, im_error *err)
{
    return open_with(encoder, name, (im_encode_options){.no_template = true}, values, limits, err);
}

static bool ask_python(im_encoder *encoder, im_bytes text, im_token_ids *ids, im_error *err)
{
    im_input_sets inputs = {0};
    im_tensors_free(&encoder->outputs);
    bool ok = im_text_sets_add(&inputs, text, 0, err)
           && im_throwaway_call(&encoder->python, inputs.sets, NULL, err)
           && im_worker_outputs(encoder->python.worker, 0, &encoder->outputs, err)
           && (encoder->outputs.count || im_fail(err, "the tokenizer gave no ids"));
    im_input_sets_free(&inputs);
    if (ok) {
        const im_tensor *given = encoder->outputs.items;
        *ids = (im_token_ids){given->data, given->bytes / sizeof *ids->ids};
    }
    return ok;
}

bool im_encoder_encode(im_encoder *encoder, im_bytes text, im_token_ids *ids, im_error *err)
{
    const im_tokenizer_file *file = &encoder->way.file;
    if (encoder->lacking) {
        return ask_python(encoder, text, ids, err);
    }
    return (encoder->native
            || im_tokenizer_open(file->path, file->encoding, &encoder->native, NULL, err))
        && im_tokenizer_encode(encoder->native, text, encoder->options, ids, err);
}

bool im_encoder_append(im_encoder *encoder, im_bytes text, im_encoded *row, im_error *err)
{
    im_token_ids ids = {0};
    bool ok = im_encoder_encode(encoder, text, &ids, err);
    for (size_t i = 0; ok && i < ids.count; i++) {
        im_encoded_add(row, ids.ids[i], 0);
    }
    return ok;
}

bool im_encoder_find_pad(im_encoder *encoder, uint32_t *pad_id, im_error *err)
{
    static const char *const spellings[] = {"[PAD]", "<pad>", "<|pad|>", "<|endoftext|>"};
    im_encoded empty = {0};
    im_token_ids ids = {0};
    bool ok = im_encoder_append(encoder, (im_bytes){(const uint8_t *)"", 0}, &empty, err);
    for (size_t i = 0; ok && i < IM_COUNT(spellings) && ids.count != empty.count + 1; i++) {
        ok = im_encoder_encode(
            encoder, (im_bytes){(const uint8_t *)spellings[i], strlen(spellings[i])}, &ids, err);
    }
    /* It stands where the ids part from those of the template alone. */
    size_t place = 0;
    bool found = ok && ids.count == empty.count + 1;
    while (found && place < empty.count && ids.ids[place] == empty.tokens[place].id) {
        place++;
    }
    *pad_id = found ? ids.ids[place] : 0;
    im_encoded_free(&empty);
    return ok;
}

void im_encoder_rest(im_encoder *encoder)
{
    im_tokenizer_close(encoder->native);
    encoder->native = NULL;
    im_throwaway_end(&encoder->python);
    im_tensors_free(&encoder->outputs);
}

void im_encoder_close(im_encoder *encoder)
{
    im_encoder_rest(encoder);
    im_job_free(&encoder->job);
    im_implementation_free(&encoder->way);
    free(encoder->lacking);
    *encoder = (im_encoder){0};
}
