#include "runtime/logmel/logmel.h"

#include "base/simd.h"

typedef struct {
    const float *samples;
    size_t count;
} waveform;

typedef struct {
    const json_t *stage;
    im_frontend *frontend;
    waveform *sets;
    size_t set_count;
    const im_tensors *outputs;
} logmel_session;

static json_t *layout_to_json(const im_frame_layout *layout)
{
    return json_pack("{ss so}", "dtype", im_dtype_name(layout->dtype), "shape",
                     im_shape_to_json(&layout->shape));
}

static im_frame_layout layout_from_json(const json_t *json, im_shape usual)
{
    const json_t *dims = json_object_get(json, "shape");
    return (im_frame_layout){im_dtype_named(im_json_text(json, "dtype", "float32")),
                             json_array_size(dims) ? im_shape_from_json(dims) : usual};
}

json_t *im_logmel_stage(const im_logmel_config *config, const im_frame_layout *features,
                        const im_frame_layout *mask)
{
    return json_pack("{so s{so so}}", "frontend", im_logmel_config_to_json(config), "layouts",
                     "features", layout_to_json(features), "mask", layout_to_json(mask));
}

static bool read_config(const json_t *stage, im_logmel_config *config, im_error *err)
{
    const json_t *settings = json_object_get(stage, "frontend");
    return settings ? im_logmel_config_from_json(settings, config, err)
                    : im_logmel_variant(im_json_text(stage, "target", ""), config, err);
}

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    (void)command;
    return read_config(stage, &(im_logmel_config){0}, err);
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    (void)err;
    logmel_session *s = *session = im_alloc(1, sizeof *s);
    s->stage = stage;
    return true;
}

static bool load(void *session, im_error *err)
{
    logmel_session *s = session;
    im_logmel_config config;
    if (!read_config(s->stage, &config, err)) {
        return false;
    }
    const json_t *layouts = json_object_get(s->stage, "layouts");
    im_frame_layout features = layout_from_json(json_object_get(layouts, "features"),
                                                (im_shape){3, {1, config.n_mels, -1}});
    im_frame_layout mask =
        layout_from_json(json_object_get(layouts, "mask"), (im_shape){2, {1, -1}});
    return im_frontend_create(&config, &features, &mask, &s->frontend, err);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    (void)session;
    (void)err;
    json_object_set_new(facts, "runtime",
                        json_pack("{ss ss ss ss}", "name", "logmel", "version", IM_VERSION,
                                  "device", "cpu", "simd", im_simd_name(im_simd_best())));
    return true;
}

static bool bind_inputs(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    logmel_session *s = session;
    const im_tensor *audio = inputs->items;
    if (inputs->count == 0 || audio->kind != IM_VALUE_TENSOR || audio->dtype != IM_FLOAT32) {
        return im_fail(err, "the front end takes a float32 waveform as its first input");
    }
    waveform *bound = set < s->set_count ? &s->sets[set] : IM_PUSH(s->sets, s->set_count);
    *bound = (waveform){audio->data, im_shape_count(&audio->shape)};
    return im_frontend_reserve(s->frontend, bound->count, err);
}

static bool run(void *session, size_t set, im_error *err)
{
    (void)err;
    logmel_session *s = session;
    s->outputs = im_frontend_run(s->frontend, s->sets[set].samples, s->sets[set].count);
    return true;
}

static bool outputs(void *session, const im_tensors **tensors, im_error *err)
{
    *tensors = ((logmel_session *)session)->outputs;
    return *tensors || im_fail(err, "the front end has not run yet");
}

const im_runtime im_logmel_runtime = {
    .name = "logmel",
    .plan = plan,
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_inputs,
    .run = run,
    .outputs = outputs,
};
