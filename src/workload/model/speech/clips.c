#include "workload/model/speech/clips.h"

#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "engine/logmel/framing.h"
#include "workload/model/speech/sound_port.h"

#include <string.h>

typedef struct {
    const im_speech_setup *setup;
    im_frontend *frontend;
    im_speech_clips *clips;
    uint64_t max_bytes;
    double bytes; /* held so far */
} maker;

static bool add_named(im_tensors *set, const im_tensor *tensor, const im_port *port, im_error *err)
{
    im_tensor renamed = *tensor;
    renamed.name = port->name;
    return im_tensor_copy(IM_PUSH(set->items, set->count), &renamed, err);
}

static bool check_room(maker *m, const im_framing *framing, im_error *err)
{
    im_shape example = im_frame_layout_shape(&m->setup->features.layout, 1);
    double values = (double)framing->frames;
    for (size_t axis = 0; axis < example.rank; axis++) {
        values *= (double)example.dims[axis];
    }
    m->bytes += (values + (double)framing->kept) * sizeof(float);
    return m->max_bytes == 0 || m->bytes <= (double)m->max_bytes
        || im_fail(err, "the audio and its features need more than the %s allowed; use less audio",
                   im_units_bytes((double)m->max_bytes).text);
}

/* Adds a clip of `count` samples, and yields room for those that are kept. */
static bool add_waveform(maker *m, size_t count, im_tensor **waveform, im_error *err)
{
    const im_logmel_config *config = &m->setup->config;
    im_framing framing = im_framing_of(config, count);
    if (!check_room(m, &framing, err) || !im_frontend_reserve(m->frontend, count, err)) {
        return false;
    }
    m->clips->seconds += (double)count / config->sample_rate;
    m->clips->heard_seconds += (double)framing.kept / config->sample_rate;
    m->clips->frames += (double)framing.frames;
    im_tensors *set = IM_PUSH(m->clips->waveforms.sets, m->clips->waveforms.count);
    *waveform = IM_PUSH(set->items, set->count);
    return im_tensor_create(*waveform, "waveform", IM_FLOAT32,
                            &(im_shape){1, {(int64_t)framing.kept}}, err);
}

static bool add_features(maker *m, const im_tensor *waveform, im_error *err)
{
    const im_speech_setup *setup = m->setup;
    const im_tensors *made =
        im_frontend_run(m->frontend, waveform->data, im_shape_count(&waveform->shape));
    im_tensors *set = IM_PUSH(m->clips->features.sets, m->clips->features.count);
    return add_named(set, &made->items[0], setup->features.port, err)
        && (!setup->mask.port || add_named(set, &made->items[1], setup->mask.port, err));
}

static bool add_noise(maker *m, size_t count, uint64_t seed, im_error *err)
{
    im_tensor *waveform = NULL;
    if (!add_waveform(m, count, &waveform, err)) {
        return false;
    }
    im_sound_noise(seed, waveform->data, im_shape_count(&waveform->shape));
    m->clips->source = im_str_copy("noise");
    return add_features(m, waveform, err);
}

static bool add_file(maker *m, const char *path, size_t enough, im_error *err)
{
    const im_logmel_config *config = &m->setup->config;
    im_recording recording = {0};
    im_tensor *waveform = NULL;
    if (!im_recording_load(path, config->sample_rate, enough, &recording, err)) {
        return false;
    }
    if (recording.doubt && m->clips->doubtful_files++ == 0) {
        m->clips->doubt = im_str_format("%s %s", path, recording.doubt);
    }
    bool ok = add_waveform(m, recording.count, &waveform, err);
    if (ok) {
        size_t skipped = im_framing_of(config, recording.count).skipped;
        memcpy(waveform->data, recording.samples + skipped, waveform->bytes);
    }
    im_recording_free(&recording);
    return (ok && add_features(m, waveform, err)) || im_error_context(err, "%s", path);
}

static bool add_files(maker *m, const char *path, size_t enough, im_error *err)
{
    char **paths = NULL;
    size_t count = 0;
    bool ok = im_recording_list(path, &paths, &count, err);
    m->clips->names = json_array();
    for (size_t i = 0; i < count; i++) {
        ok = ok && add_file(m, paths[i], enough, err);
        json_array_append_new(m->clips->names, json_string_nocheck(paths[i]));
    }
    m->clips->source = count == 1 ? im_str_copy(im_path_name(paths[0]))
                                  : im_str_format("%zu files in %s", count, path);
    while (count > 0) {
        free(paths[--count]);
    }
    free(paths);
    return ok;
}

static bool add_clips(maker *m, const im_feeding *feeding, im_error *err)
{
    const im_logmel_config *config = &m->setup->config;
    const char *path = im_json_text(feeding->spec->values, "audio", NULL);
    double usual = config->max_seconds > 0 ? config->max_seconds : IM_SPEECH_USUAL_SECONDS;
    double seconds = im_json_number(feeding->point, "audio_seconds", path ? 0 : usual);
    size_t samples = 0;
    return im_sound_samples(seconds, config->sample_rate, &samples, err)
        && (path ? add_files(m, path, samples, err)
                 : add_noise(m, samples, feeding->request.seed, err));
}

bool im_speech_clips_make(const im_feeding *feeding, const im_speech_setup *setup,
                          im_speech_clips *clips, im_error *err)
{
    maker m = {.setup = setup, .clips = clips, .max_bytes = feeding->request.max_bytes};
    bool ok = im_frontend_create(&setup->config, &setup->features.layout, &setup->mask.layout,
                                 &m.frontend, err)
           && add_clips(&m, feeding, err);
    im_frontend_free(m.frontend);
    double count = (double)IM_MAX(clips->waveforms.count, 1);
    clips->seconds /= count;
    clips->heard_seconds /= count;
    clips->frames /= count;
    return ok;
}

void im_speech_clips_free(im_speech_clips *clips)
{
    im_input_sets_free(&clips->waveforms);
    im_input_sets_free(&clips->features);
    free(clips->source);
    json_decref(clips->names);
    free(clips->doubt);
    *clips = (im_speech_clips){0};
}
