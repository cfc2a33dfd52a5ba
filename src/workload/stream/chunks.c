#include "workload/stream/chunks.h"

#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "inputs/survey.h"
#include "workload/stream/carried.h"

#include <math.h>

static const double USUAL_CHUNK_SECONDS = 0.032;
static const double USUAL_NOISE_SECONDS = 10;

static const im_option_set options = {
    "Stream",
    (const im_option[]){
        {"audio", "FILE", IM_OPTION_TEXT,
         .help = "WAV, FLAC, Ogg or MP3; it may also be named after the models (default: noise)"},
        {"audio-seconds", "S", IM_OPTION_NUMBER, .least = 1e-6, .most = 1e6,
         .help = "cut the recording, or repeat it, to this length (default: all, or 10 of noise)"},
        {"chunk", "N|DURATION", IM_OPTION_AMOUNT, .least = 1,
         .help = "new samples in each call (default: what the model takes, or about 32ms)"},
        {"overlap", "N", IM_OPTION_INTEGER, .most = IM_AUDIO_MAX_SAMPLES,
         .help = "earlier samples before them (default: what the model's first window needs)"},
        {"carry", "INPUT=OUTPUT", IM_OPTION_TEXT, .separator = '=',
         .help = "give an input the output of the call before (default: as the model shows)"},
        {"real-time", NULL, IM_OPTION_FLAG, IM_OPTION_PARAM,
         .help = "send each chunk at its real pace, and not back to back"},
        {"metadata", "FILE", IM_OPTION_TEXT,
         .help = "a preprocessor_config.json with the sample rate (default: beside the model)"},
        {0},
    },
};

/* A model that is told another rate than its graph was studied at has windows of the same duration.
 */
static size_t at_rate(const im_sound_port *port, int64_t samples)
{
    const im_sound *sound = &port->sound;
    return (size_t)(sound->takes_rate && sound->rate ? samples * port->rate / sound->rate
                                                     : samples);
}

static bool choose_sizes(const json_t *values, im_chunks *chunks, im_error *err)
{
    const im_sound_port *port = &chunks->port;
    const json_t *typed = json_object_get(values, "chunk");
    size_t fixed = im_sound_port_length(port);
    size_t stride = IM_MAX(at_rate(port, port->sound.stride), 1);
    double asked = json_is_real(typed) ? fmax(round(json_real_value(typed) / 1e9 * port->rate), 1)
                                       : json_number_value(typed);
    size_t chunk = (size_t)fmin(asked, IM_AUDIO_MAX_SAMPLES + 1.0);
    size_t usual_overlap = !fixed ? at_rate(port, port->sound.overlap)
                         : chunk  ? fixed - IM_MIN(chunk, fixed)
                                  : 0;
    chunks->overlap = (size_t)im_json_int(values, "overlap", (int64_t)usual_overlap);
    chunks->chunk =
        chunk   ? chunk
        : fixed ? fixed - IM_MIN(chunks->overlap, fixed - 1)
                : stride * (size_t)ceil(USUAL_CHUNK_SECONDS * port->rate / (double)stride - 1e-9);
    return !fixed || chunks->chunk + chunks->overlap == fixed
        || im_fail(err,
                   "\"%s\" takes exactly %zu samples, not %zu and an overlap of %zu; make "
                   "--chunk and --overlap add up to that",
                   port->name, fixed, chunks->chunk, chunks->overlap);
}

/* Lengthens the audio by repeating it, or makes noise if there is none. */
static bool lengthen(im_recording *audio, size_t count, uint64_t seed, im_error *err)
{
    float *samples = im_try_alloc(count, sizeof *samples, err);
    if (!samples) {
        return false;
    }
    for (size_t i = 0; audio->count && i < count; i++) {
        samples[i] = audio->samples[i % audio->count];
    }
    im_sound_noise(seed, samples, audio->count ? 0 : count);
    free(audio->samples);
    audio->samples = samples;
    audio->count = count;
    return true;
}

static bool load_audio(const im_feeding *feeding, im_chunks *chunks, im_error *err)
{
    const char *path = im_json_text(feeding->spec->values, "audio", NULL);
    double seconds =
        im_json_number(feeding->spec->values, "audio_seconds", path ? 0 : USUAL_NOISE_SECONDS);
    int rate = chunks->port.rate;
    im_recording *audio = &chunks->audio;
    size_t wanted = 0;
    if (!im_sound_samples(seconds, rate, &wanted, err)
        || (path && !im_recording_load(path, rate, wanted, audio, err))) {
        return false;
    }
    bool repeated = path && wanted > audio->count;
    chunks->source =
        im_str_format("%s%s", path ? im_path_name(path) : "noise", repeated ? ", repeated" : "");
    if (IM_MAX(audio->count, wanted) < chunks->chunk) {
        return im_fail(err,
                       "%s has %zu samples at %d Hz, fewer than one chunk of %zu; give a longer "
                       "recording, or a smaller --chunk",
                       chunks->source, IM_MAX(audio->count, wanted), rate, chunks->chunk);
    }
    chunks->count = (IM_MAX(audio->count, wanted) + chunks->chunk - 1) / chunks->chunk;
    if (feeding->request.max_bytes
        && im_chunks_bytes(chunks) > (double)feeding->request.max_bytes / 3) {
        return im_fail(err, "its %zu chunks would take %s; lower --audio-seconds or --overlap",
                       chunks->count, im_units_bytes(im_chunks_bytes(chunks)).text);
    }
    return wanted <= audio->count || lengthen(audio, wanted, feeding->request.seed, err);
}

/* Every row of a fixed batch hears the same. */
static bool add_chunk(const im_chunks *chunks, size_t index, im_tensors *set, im_error *err)
{
    size_t start = index * chunks->chunk;
    size_t before = IM_MIN(chunks->overlap, start);
    size_t count = before + IM_MIN(chunks->chunk, chunks->audio.count - start);
    bool ok = im_sound_port_add(&chunks->port, chunks->overlap + chunks->chunk, set, err);
    for (size_t row = 0; ok && row < im_sound_port_batch(&chunks->port); row++) {
        im_sound_port_fill(&chunks->port, chunks->audio.samples + start - before, count, row,
                           chunks->overlap - before, set->items);
    }
    return ok;
}

/* A model that declares no inputs gets the waveform first, and then those that the user names. */
static void declare(im_feeding *feeding, im_signature *implied)
{
    *IM_PUSH(implied->inputs, implied->input_count) =
        (im_port){.name = im_str_copy("0"),
                  .dtype = IM_FLOAT32,
                  .has_shape = true,
                  .shape = {2, {1, -1}},
                  .symbols = {NULL, im_str_copy("samples")}};
    for (size_t i = 0; i < feeding->request.part_count; i++) {
        const char *name = feeding->request.parts[i].input;
        if (name && !im_ports_find(implied->inputs, implied->input_count, name)) {
            IM_PUSH(implied->inputs, implied->input_count)->name = im_str_copy(name);
        }
    }
    feeding->signature = implied;
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    im_chunks *chunks = feeding->state = im_alloc(1, sizeof *chunks);
    if (!feeding->signature) {
        declare(feeding, &chunks->implied);
    }
    im_study study = im_survey_alone(feeding->signature, &feeding->model->file);
    chunks->carried = json_object();
    bool ok =
        (im_sound_find(&study).found
         || im_fail(err, "has no input for a waveform, such as float32[batch,samples]; time one "
                         "call with `infermeter run`, and pace it with --interval"))
        && im_sound_port_open(feeding, &study, &chunks->port, err)
        && im_carried_choose(feeding, &study, chunks->port.name, chunks->carried, err)
        && choose_sizes(feeding->spec->values, chunks, err) && load_audio(feeding, chunks, err)
        && add_chunk(chunks, 0, &chunks->first, err);
    im_study_free(&study);
    feeding->request.supplied = &chunks->first;
    feeding->request.supplied_count = 1;
    feeding->request.supplied_source = chunks->source;
    return ok;
}

static bool build(im_feeding *feeding, const json_t *params, im_job *job, im_error *err)
{
    const im_chunks *chunks = feeding->state;
    json_t *extra = json_object();
    json_t *carries = im_json_child_array(extra, "carries");
    const char *input = NULL;
    json_t *output = NULL;
    json_object_foreach (chunks->carried, input, output) {
        json_array_append_new(carries, json_pack("{ss sO}", "input", input, "output", output));
    }
    bool ok = im_feeding_add_model(feeding, params, extra, job, err);
    json_decref(extra);
    return ok;
}

static void release(im_feeding *feeding)
{
    im_chunks *chunks = feeding->state;
    im_signature_free(&chunks->implied);
    im_recording_free(&chunks->audio);
    json_decref(chunks->carried);
    im_tensors_free(&chunks->first);
    free(chunks->source);
    free(chunks);
}

const im_feed im_chunks_feed = {
    .options = &options, .adopt = adopt, .build = build, .release = release};

bool im_chunks_add_rest(im_feeding *feeding, im_error *err)
{
    const im_chunks *chunks = feeding->state;
    bool ok = true;
    for (size_t i = 1; ok && i < chunks->count; i++) {
        ok = add_chunk(chunks, i, IM_PUSH(feeding->sets.sets, feeding->sets.count), err);
    }
    return ok;
}

double im_chunks_seconds(const im_chunks *chunks)
{
    return (double)chunks->chunk / chunks->port.rate;
}

double im_chunks_bytes(const im_chunks *chunks)
{
    double samples =
        (double)(chunks->chunk + chunks->overlap) * (double)im_sound_port_batch(&chunks->port);
    return (double)chunks->count
         * (samples * (double)im_dtype_bits(chunks->port.dtype) / 8 + sizeof(im_tensor));
}

json_t *im_chunks_to_json(const im_chunks *chunks)
{
    return json_pack("{so si sI sI sI sO}", "source", im_json_from_text(chunks->source),
                     "sample_rate", chunks->port.rate, "chunk", (json_int_t)chunks->chunk,
                     "overlap", (json_int_t)chunks->overlap, "chunks", (json_int_t)chunks->count,
                     "carried", chunks->carried);
}
