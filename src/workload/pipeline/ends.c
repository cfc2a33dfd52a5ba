#include "workload/pipeline/ends.h"

#include "base/file.h"
#include "base/random.h"
#include "format/audio/recording.h"
#include "format/rows/samples.h"
#include "runtime/logmel/logmel.h"
#include "workload/pipeline/paths.h"
#include "workload/pipeline/stage.h"

#include <math.h>
#include <string.h>

static const double NOISE_LEVEL = 0.05;
static const double USUAL_SECONDS = 8;

enum {
    USUAL_TOKENS = 128,
    /* A little more than a token of English prose takes. */
    BYTES_PER_TOKEN = 6,
};

/* The first declared input that this output is wired to, or NULL. */
static const im_port *taker_of(const im_pipeline *pipeline, const im_pipeline_stage *stage,
                               const char *output, bool is_first)
{
    for (size_t i = 0; i < pipeline->manifest.count; i++) {
        const im_manifest_stage *plan = pipeline->stages[i].plan;
        const im_signature *signature = pipeline->stages[i].model.signature;
        for (const im_manifest_wire *wire = plan->wires;
             signature && plan->wire_count && wire < plan->wires + plan->wire_count; wire++) {
            bool carries = wire->from == stage->plan->position
                        && (wire->output ? im_str_equal(wire->output, output) : is_first);
            const im_port *port =
                im_ports_find(signature->inputs, signature->input_count, wire->input);
            if (carries && port) {
                return port;
            }
        }
    }
    return NULL;
}

/* Yields whether the manifest's "inputs" leaves it to the stage. */
static bool declare_input(im_pipeline_stage *stage, const char *name, im_dtype dtype)
{
    im_signature *signature = &stage->model.file.signature;
    *IM_PUSH(signature->inputs, signature->input_count) =
        (im_port){.name = im_str_copy(name), .dtype = dtype};
    stage->model.signature = signature;
    return !json_object_get(json_object_get(stage->plan->json, "inputs"), name);
}

/* [1, mels, frames], unless the model takes its frames first, or has an axis of one channel. */
static im_frame_layout features_layout(const im_port *port, int64_t mels)
{
    im_frame_layout layout = {IM_FLOAT32, {3, {1, mels, -1}}};
    if (!port || !im_dtype_is_float(port->dtype)) {
        return layout;
    }
    size_t rank = port->shape.rank == 2 || port->shape.rank == 4 ? port->shape.rank : 3;
    bool turned = port->shape.dims[rank - 1] == mels && port->shape.dims[rank - 2] != mels;
    layout = (im_frame_layout){port->dtype, {rank, {1, 1}}};
    layout.shape.dims[rank - 2] = turned ? -1 : mels;
    layout.shape.dims[rank - 1] = turned ? mels : -1;
    return layout;
}

static bool add_waveform(im_pipeline_stage *stage, size_t count, im_error *err)
{
    return im_tensor_create(IM_PUSH(stage->supplied.items, stage->supplied.count), "waveform",
                            IM_FLOAT32, &(im_shape){1, {(int64_t)count}}, err);
}

static bool read_audio(const im_pipeline *pipeline, im_pipeline_stage *stage, int rate,
                       im_error *err)
{
    char *path =
        im_pipeline_locate(pipeline->folder, im_json_text(stage->plan->json, "audio", ""), false);
    im_recording recording = {0};
    bool ok = im_recording_load(path, rate, 0, &recording, err)
           && add_waveform(stage, recording.count, err);
    if (ok) {
        memcpy(stage->supplied.items->data, recording.samples, stage->supplied.items->bytes);
    }
    stage->source = im_str_copy(im_path_name(path));
    stage->doubt = recording.doubt;
    im_recording_free(&recording);
    free(path);
    return ok;
}

static bool make_noise(const im_pipeline *pipeline, im_pipeline_stage *stage,
                       const im_logmel_config *config, im_error *err)
{
    double seconds = im_json_number(stage->plan->json, "audio",
                                    config->max_seconds > 0 ? config->max_seconds : USUAL_SECONDS);
    double count = fmax(round(seconds * config->sample_rate), 1);
    if (count > IM_AUDIO_MAX_SAMPLES) {
        return im_fail(err, "%g seconds of audio are more than the limit of %zu; use less", seconds,
                       IM_AUDIO_MAX_SAMPLES / (size_t)config->sample_rate);
    }
    im_random random =
        im_random_named((uint64_t)im_json_int(pipeline->spec->values, "seed", 0), "waveform");
    bool ok = add_waveform(stage, (size_t)count, err);
    for (size_t i = 0; ok && i < (size_t)count; i++) {
        ((float *)stage->supplied.items->data)[i] =
            (float)(im_random_normal(&random) * NOISE_LEVEL);
    }
    stage->source = im_str_copy("noise");
    return ok;
}

static bool open_frontend(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    const json_t *given = json_object_get(stage->plan->json, "frontend");
    im_logmel_config config = {0};
    if (!(json_is_object(given) ? im_logmel_config_from_json(given, &config, err)
                                : im_logmel_variant(json_string_value(given), &config, err))) {
        return false;
    }
    const im_port *mask = taker_of(pipeline, stage, "mask", false);
    const im_frame_layout features =
        features_layout(taker_of(pipeline, stage, "features", true), config.n_mels);
    const im_frame_layout ones = {
        mask && im_dtype_bits(mask->dtype) >= 8 ? mask->dtype : IM_FLOAT32, {2, {1, -1}}};
    stage->model.runtime = &im_logmel_runtime;
    stage->model.target = im_str_copy(config.variant);
    stage->keys = im_logmel_stage(&config, &features, &ones);
    return !declare_input(stage, "waveform", IM_FLOAT32)
        || (json_is_string(json_object_get(stage->plan->json, "audio"))
                ? read_audio(pipeline, stage, config.sample_rate, err)
                : make_noise(pipeline, stage, &config, err));
}

static bool supply_text(im_pipeline_stage *stage, size_t tokens, bool batched, im_error *err)
{
    const char *given = im_json_text(stage->plan->json, "text", NULL);
    im_buffer text = {0};
    if (given) {
        im_buffer_puts(&text, given);
    } else {
        im_sample_add(&im_samples[0], tokens * BYTES_PER_TOKEN, &text);
        for (size_t end = tokens * BYTES_PER_TOKEN; end < text.size; end++) {
            text.size = text.data[end] == ' ' ? end : text.size;
        }
    }
    im_input_sets sets = {0};
    bool ok = im_text_sets_add(&sets, im_buffer_bytes(&text), batched, err);
    if (ok) {
        stage->supplied = sets.sets[0];
    }
    stage->source = im_str_copy(given ? "given" : "English prose");
    free(sets.sets);
    im_buffer_free(&text);
    return ok;
}

static bool open_tokenizer(const im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err)
{
    const json_t *json = stage->plan->json;
    const im_port *ids = taker_of(pipeline, stage, "ids", true);
    int64_t fixed = ids && ids->shape.rank ? ids->shape.dims[ids->shape.rank - 1] : -1;
    double usual = fixed > 0                                                ? (double)fixed
                 : json_object_get(json, "text") || stage->plan->wire_count ? 0
                                                                            : USUAL_TOKENS;
    size_t most = (size_t)im_json_number(json, "max_length", usual);
    stage->keys = json_pack("{sI ss}", "max_length", (json_int_t)most, "dtype",
                            ids && ids->dtype == IM_INT32 ? "int32" : "int64");

    char *located = im_pipeline_locate(pipeline->folder, im_json_text(json, "tokenizer", ""), true);
    bool ok = im_implementation_parse(located, &stage->tokenizer, err);
    if (!ok) {
        char *native = im_str_format("native:%s", located);
        im_implementation_free(&stage->tokenizer);
        ok = im_implementation_parse(native, &stage->tokenizer, err);
        free(native);
    }
    free(located);
    bool needs_text = declare_input(stage, "text", IM_STRING);
    return ok && im_implementation_locate(&stage->tokenizer, err)
        && (!needs_text || supply_text(stage, most, !ids || ids->shape.rank != 1, err));
}

void im_pipeline_open_end(const im_pipeline *pipeline, im_pipeline_stage *stage)
{
    im_error err = {0};
    stage->placements =
        json_pack("[{ss s{ss si sO*}}]", "label", "", "params", "device", "cpu", "threads", 1,
                  "python", json_object_get(pipeline->spec->values, "python"));
    if (!(stage->plan->kind == IM_STAGE_FRONTEND ? open_frontend(pipeline, stage, &err)
                                                 : open_tokenizer(pipeline, stage, &err))) {
        im_pipeline_fail_stage(stage, IM_STATUS_FAILED, &err);
    }
}
