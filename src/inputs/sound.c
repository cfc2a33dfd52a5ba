#include "inputs/sound.h"

#include "inputs/names.h"
#include "inputs/states.h"

enum {
    /* 10 ms at 16 kHz, and more than a frame of features has. */
    LEAST_SAMPLES = 160,
    LEAST_RATE = 1000,
};

bool im_sound_fits(const im_shape *shape, size_t *axis)
{
    size_t long_axes = 0;
    for (size_t i = shape->rank > 1; i < shape->rank; i++) {
        *axis = shape->dims[i] == 1 ? *axis : i;
        long_axes += shape->dims[i] != 1;
    }
    return long_axes == 1 && (shape->dims[*axis] < 0 || shape->dims[*axis] >= LEAST_SAMPLES);
}

/* Whether it holds numbers that the model is to work on. */
static bool is_signal(const im_study *study, size_t input)
{
    const im_port *port = &study->ports[input];
    return port->kind == IM_VALUE_TENSOR && (im_dtype_is_float(port->dtype) || !port->dtype)
        && !im_states_has(study, input) && !im_name_suggests(port->name, "mask len sr. rate.")
        && port->shape.rank > 0;
}

/* One that the graph or its name marks as sound, or else the only signal of a model that has no
 * ids. */
static void find_waveform(const im_study *study, im_sound *sound)
{
    size_t signals = 0;
    for (size_t i = 0, axis = 0; i < study->count; i++) {
        const im_port *port = &study->ports[i];
        signals += is_signal(study, i) || study->clues[i].role == IM_ROLE_INDEX;
        if (!is_signal(study, i) || !im_sound_fits(&port->shape, &axis)) {
            continue;
        }
        *sound = (im_sound){.found = true, .input = i, .axis = axis};
        if (study->axes[IM_AXIS_ID(i, axis)].kind == IM_AXIS_SAMPLES
            || im_name_suggests(port->name, "audio wav pcm signal samples speech")) {
            return;
        }
    }
    sound->found &= signals == 1;
}

static void find_rate(const im_study *study, im_sound *sound)
{
    sound->rate = strtol(im_json_text(study->hints.metadata, "sample_rate", ""), NULL, 10);
    for (size_t i = 0; i < study->count; i++) {
        if (im_name_suggests(study->ports[i].name, "sr. rate.")) {
            double value = study->clues[i].low;
            sound->takes_rate = true;
            sound->rate_input = i;
            sound->rate = sound->rate || !(value <= INT32_MAX) ? sound->rate : (int64_t)value;
        }
    }
    sound->rate = sound->rate >= LEAST_RATE ? sound->rate : 0;
}

im_sound im_sound_find(const im_study *study)
{
    im_sound sound = {0};
    find_waveform(study, &sound);
    find_rate(study, &sound);
    /* (N + offset) / divisor windows fit into N samples. For each chunk to give as many as it has
     * strides, it needs -offset samples more. */
    im_size windows =
        sound.found ? study->axes[IM_AXIS_ID(sound.input, sound.axis)].windows : (im_size){0};
    bool simple = windows.divisor > 1 && windows.scale == 1 && !windows.b;
    sound.stride = simple ? windows.divisor : 1;
    sound.overlap = simple ? IM_MAX(-windows.offset, 0) : 0;
    return sound;
}
