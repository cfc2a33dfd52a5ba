#include "workload/model/text/encoder.h"

#include "base/str.h"

static bool open_python(im_encoder *encoder, const json_t *params, const im_limits *limits,
                        im_error *err)
{
    json_t *keys = json_pack("{sI}", "max_length", (json_int_t)encoder->max_length);
    encoder->lacking = im_str_copy(err->message);
    encoder->way.library = IM_LIBRARY_HF;
    encoder->python = (im_throwaway){&encoder->job, .limits = limits};
    bool ok = im_implementation_add_stage(&encoder->way, params, keys, &encoder->job, err)
           && im_throwaway_load(&encoder->python, err);
    json_decref(keys);
    return ok
        || im_fail(err, "%s, and Python's tokenizers could not stand in: %s", encoder->lacking,
                   err->message);
}

bool im_encoder_open(im_encoder *encoder, const char *name, size_t max_length, const json_t *params,
                     const im_limits *limits, im_error *err)
{
    *encoder = (im_encoder){.way = {.name = im_str_copy(name)}, .max_length = max_length};
    encoder->way.target = encoder->way.name;
    const im_tokenizer_file *file = &encoder->way.file;
    bool unsupported = false;
    if (!im_tokenizer_locate(name, &encoder->way.file, err)) {
        return false;
    }
    return im_tokenizer_open(file->path, file->encoding, &encoder->native, &unsupported, err)
        || (unsupported && open_python(encoder, params, limits, err));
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
    const im_encode_options options = {.max_length = encoder->max_length};
    return encoder->lacking ? ask_python(encoder, text, ids, err)
                            : im_tokenizer_encode(encoder->native, text, options, ids, err);
}

void im_encoder_finish(im_encoder *encoder)
{
    if (encoder->native) {
        im_tokenizer_close(encoder->native);
    }
    im_throwaway_end(&encoder->python);
    im_job_free(&encoder->job);
    im_tensors_free(&encoder->outputs);
    *encoder = (im_encoder){encoder->way, encoder->max_length, .lacking = encoder->lacking};
}

void im_encoder_close(im_encoder *encoder)
{
    im_encoder_finish(encoder);
    im_implementation_free(&encoder->way);
    free(encoder->lacking);
    *encoder = (im_encoder){0};
}
