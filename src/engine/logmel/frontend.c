#include "engine/logmel/frontend.h"

#include "engine/logmel/framing.h"
#include "engine/logmel/logmel.h"

#include <string.h>

enum {
    FEATURES,
    MASK,
    OUTPUT_COUNT,
};

struct im_frontend {
    im_logmel_config config;
    im_logmel *logmel;
    im_feature_order order;
    im_frame_layout layouts[OUTPUT_COUNT];
    im_tensor tensors[OUTPUT_COUNT];
    im_tensors outputs;
    float *unconverted; /* the features, when the model takes another type than float32 */
    size_t reserved_frames;
};

im_shape im_frame_layout_shape(const im_frame_layout *layout, size_t frames)
{
    im_shape shape = layout->shape;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = shape.dims[axis] < 0 ? (int64_t)frames : shape.dims[axis];
    }
    return shape;
}

static im_feature_order order_of(const im_shape *shape)
{
    size_t axis = shape->rank - 1;
    while (axis > 0 && shape->dims[axis] == 1) {
        axis--;
    }
    return shape->dims[axis] < 0 ? IM_MELS_BY_FRAMES : IM_FRAMES_BY_MELS;
}

bool im_frontend_create(const im_logmel_config *config, const im_frame_layout *features,
                        const im_frame_layout *mask, im_frontend **frontend, im_error *err)
{
    im_logmel *logmel = NULL;
    if (!im_logmel_create(config, im_simd_best(), &logmel, err)) {
        return false;
    }
    im_frontend *made = *frontend = im_alloc(1, sizeof *made);
    *made = (im_frontend){.config = *config,
                          .logmel = logmel,
                          .order = order_of(&features->shape),
                          .layouts = {*features, *mask},
                          .outputs = {made->tensors, OUTPUT_COUNT}};
    return true;
}

static void release_room(im_frontend *frontend)
{
    im_tensor_free(&frontend->tensors[FEATURES]);
    im_tensor_free(&frontend->tensors[MASK]);
    free(frontend->unconverted);
    frontend->unconverted = NULL;
    frontend->reserved_frames = 0;
}

static bool make_room(im_frontend *frontend, size_t frames, im_error *err)
{
    static const char *const names[OUTPUT_COUNT] = {"features", "mask"};
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const im_frame_layout *layout = &frontend->layouts[i];
        im_shape shape = im_frame_layout_shape(layout, frames);
        if (!im_tensor_create(&frontend->tensors[i], names[i], layout->dtype, &shape, err)) {
            return false;
        }
    }
    if (frontend->layouts[FEATURES].dtype != IM_FLOAT32) {
        size_t frame_bytes = (size_t)frontend->config.n_mels * sizeof(float);
        frontend->unconverted = im_try_alloc(frames, frame_bytes, err);
        if (!frontend->unconverted) {
            return false;
        }
    }
    frontend->reserved_frames = frames;
    return true;
}

bool im_frontend_reserve(im_frontend *frontend, size_t samples, im_error *err)
{
    const im_logmel_config *config = &frontend->config;
    im_framing framing = im_framing_of(config, samples);
    if (framing.frames == 0) {
        return im_fail(err,
                       "%zu samples are too few: one frame needs %zu at %d Hz; use longer audio",
                       framing.length, im_framing_samples_for(config, 1), config->sample_rate);
    }
    if (framing.frames <= frontend->reserved_frames) {
        return true;
    }
    release_room(frontend);
    return make_room(frontend, framing.frames, err);
}

/* Rounds to the nearest, ties to even, and clamps, as im_dtype_set does far more slowly. */
static uint16_t to_float16(float value)
{
    const uint32_t least_normal = 0x38800000, greatest = 0x477FE000, one_half = 0x3F000000;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000;
    bits = IM_MIN(bits & 0x7FFFFFFF, greatest);
    if (bits >= least_normal) {
        return (uint16_t)(sign | (bits - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13);
    }
    /* The last bit of 0.5 is worth that of a subnormal float16, so the addition rounds. */
    value = (sign ? -value : value) + 0.5F;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)(sign | (bits - one_half));
}

static void convert(const float *values, size_t count, im_tensor *tensor)
{
    uint16_t *halves = tensor->data;
    for (size_t i = 0; tensor->dtype == IM_FLOAT16 && i < count; i++) {
        halves[i] = to_float16(values[i]);
    }
    for (size_t i = 0; tensor->dtype != IM_FLOAT16 && i < count; i++) {
        im_dtype_set(tensor->dtype, tensor->data, i, values[i]);
    }
}

/* Fills the bytes with copies of their first `filled`. */
static void repeat(uint8_t *bytes, size_t filled, size_t size)
{
    for (; filled < size; filled *= 2) {
        memcpy(bytes + filled, bytes, IM_MIN(filled, size - filled));
    }
}

static size_t element_bytes(const im_tensor *tensor)
{
    return im_dtype_bits(tensor->dtype) / 8;
}

static void write_mask(const im_framing *framing, im_tensor *mask)
{
    size_t size = element_bytes(mask);
    memset(mask->data, 0, framing->frames * size);
    im_dtype_set(mask->dtype, mask->data, framing->first_heard, 1);
    repeat((uint8_t *)mask->data + framing->first_heard * size, size, framing->heard * size);
    repeat(mask->data, framing->frames * size, mask->bytes);
}

const im_tensors *im_frontend_run(im_frontend *frontend, const float *samples, size_t count)
{
    im_framing framing = im_framing_of(&frontend->config, count);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        im_tensor *tensor = &frontend->tensors[i];
        tensor->shape = im_frame_layout_shape(&frontend->layouts[i], framing.frames);
        tensor->bytes = im_shape_count(&tensor->shape) * element_bytes(tensor);
    }
    im_tensor *features = &frontend->tensors[FEATURES];
    size_t values = framing.frames * (size_t)frontend->config.n_mels;
    im_logmel_run(frontend->logmel, samples, count, frontend->order,
                  frontend->unconverted ? frontend->unconverted : features->data);
    if (frontend->unconverted) {
        convert(frontend->unconverted, values, features);
    }
    repeat(features->data, values * element_bytes(features), features->bytes);
    write_mask(&framing, &frontend->tensors[MASK]);
    return &frontend->outputs;
}

void im_frontend_free(im_frontend *frontend)
{
    if (frontend) {
        release_room(frontend);
        im_logmel_free(frontend->logmel);
        free(frontend);
    }
}
