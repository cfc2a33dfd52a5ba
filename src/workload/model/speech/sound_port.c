#include "workload/model/speech/sound_port.h"

#include "base/random.h"
#include "workload/model/preprocessing.h"

#include <math.h>

enum {
    USUAL_RATE = 16000,
    LEAST_RATE = 1000,
    MOST_RATE = 384000,
};

static const double NOISE_LEVEL = 0.05;

const im_option_set im_rate_options = {
    "Waveforms",
    (const im_option[]){
        {"sample-rate", "HZ", IM_OPTION_INTEGER, .least = LEAST_RATE, .most = MOST_RATE,
         .help =
             "of the waveform that a model takes or gives (default: as its files say, or 16000)"},
        {0},
    },
};

/* Piper keeps it under "audio". */
static int64_t rate_in(const json_t *settings)
{
    int64_t rate = im_json_int(json_object_get(settings, "audio"), "sample_rate", 0);
    return im_json_int(settings, "sampling_rate", im_json_int(settings, "sample_rate", rate));
}

static bool has_rate(const json_t *settings)
{
    return rate_in(settings) != 0;
}

bool im_sound_rate(const im_feeding *feeding, int64_t own, int *rate, bool *normalises,
                   im_error *err)
{
    im_preprocessing found = {0};
    bool ok = im_preprocessing_find(feeding, has_rate, &found, err);
    int64_t hertz = im_json_int(feeding->spec->values, "sample_rate",
                                has_rate(found.settings) ? rate_in(found.settings) : own);
    ok = ok
      && (!hertz || (hertz >= LEAST_RATE && hertz <= MOST_RATE)
          || im_fail(err,
                     "its sample rate is given as %lld Hz; name one from %d to %d with "
                     "--sample-rate",
                     (long long)hertz, LEAST_RATE, MOST_RATE));
    *rate = ok ? (int)hertz : 0;
    if (normalises) {
        *normalises = im_json_flag(found.settings, "do_normalize");
    }
    im_preprocessing_free(&found);
    return ok;
}

/* The audio must be at the rate that the model is told. */
static bool settle_rate(im_feeding *feeding, im_sound_port *port, im_error *err)
{
    const im_sound *sound = &port->sound;
    const im_request_part *part =
        sound->takes_rate
            ? im_request_elements(&feeding->request, feeding->signature, sound->rate_input)
            : NULL;
    int64_t told = part && part->kind == IM_PART_TYPED ? strtol(part->text, NULL, 10) : 0;
    int64_t own = told ? told : sound->rate ? sound->rate : USUAL_RATE;
    if (!im_sound_rate(feeding, own, &port->rate, &port->normalises, err)) {
        return false;
    }
    if (sound->takes_rate) {
        im_request_default(&feeding->request, feeding->signature, sound->rate_input, port->rate,
                           "the rate of the audio");
    }
    return !told || told == port->rate
        || im_fail(err,
                   "--input gives it a rate of %lld, but its audio would be at %d Hz; give "
                   "--sample-rate alone",
                   (long long)told, port->rate);
}

bool im_sound_port_open(im_feeding *feeding, const im_study *study, im_sound_port *port,
                        im_error *err)
{
    im_sound sound = im_sound_find(study);
    const im_port *declared = &study->ports[sound.input];
    *port = (im_sound_port){.sound = sound,
                            .name = declared->name,
                            .dtype = declared->dtype ? declared->dtype : IM_FLOAT32,
                            .shape = declared->shape};
    if (sound.axis > 0 && port->shape.dims[0] < 0) {
        port->shape.dims[0] = IM_MAX(feeding->request.batch_size, 1);
    }
    if (im_request_elements(&feeding->request, feeding->signature, sound.input)) {
        return im_fail(err, "--input and the audio both give \"%s\"; leave one out", port->name);
    }
    return settle_rate(feeding, port, err);
}

size_t im_sound_port_batch(const im_sound_port *port)
{
    return port->sound.axis > 0 ? (size_t)IM_MAX(port->shape.dims[0], 1) : 1;
}

size_t im_sound_port_length(const im_sound_port *port)
{
    return (size_t)IM_MAX(port->shape.dims[port->sound.axis], 0);
}

bool im_sound_port_add(const im_sound_port *port, size_t length, im_tensors *set, im_error *err)
{
    im_shape shape = port->shape;
    shape.dims[port->sound.axis] = (int64_t)length;
    shape.dims[0] = IM_MAX(shape.dims[0], 1);
    return im_tensor_create(IM_PUSH(set->items, set->count), port->name, port->dtype, &shape, err);
}

void im_sound_port_fill(const im_sound_port *port, const float *samples, size_t count, size_t row,
                        size_t first, im_tensor *tensor)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; port->normalises && i < count; i++) {
        mean += samples[i] / (double)count;
    }
    for (size_t i = 0; port->normalises && i < count; i++) {
        variance += (samples[i] - mean) * (samples[i] - mean) / (double)count;
    }
    /* With the floor of transformers' Wav2Vec2FeatureExtractor. */
    double deviation = port->normalises ? sqrt(variance + 1e-7) : 1;
    first += row * (size_t)tensor->shape.dims[port->sound.axis];
    for (size_t i = 0; i < count; i++) {
        im_dtype_set(tensor->dtype, tensor->data, first + i, (samples[i] - mean) / deviation);
    }
}

bool im_sound_samples(double seconds, int rate, size_t *samples, im_error *err)
{
    double count = seconds > 0 ? fmax(round(seconds * rate), 1) : 0;
    *samples = (size_t)fmin(count, IM_AUDIO_MAX_SAMPLES);
    return count <= IM_AUDIO_MAX_SAMPLES
        || im_fail(err, "--audio-seconds is %g, but the limit at %d Hz is %zu; use less", seconds,
                   rate, IM_AUDIO_MAX_SAMPLES / (size_t)rate);
}

void im_sound_noise(uint64_t seed, float *samples, size_t count)
{
    im_random random = im_random_named(seed, "waveform");
    for (size_t i = 0; i < count; i++) {
        samples[i] = (float)(im_random_normal(&random) * NOISE_LEVEL);
    }
}
