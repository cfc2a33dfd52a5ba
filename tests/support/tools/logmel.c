/* logmel AUDIO SETTINGS_JSON OUT_FOLDER
 * Saves waveform.npy as it was read, mask.npy, and TIER.npy from each tier that runs here. */
#include "engine/logmel/logmel.h"
#include "base/file.h"
#include "base/str.h"
#include "engine/logmel/framing.h"
#include "format/audio/recording.h"
#include "format/tensor/npy.h"

#include <stdio.h>

static bool save(const char *folder, const char *name, const float *values, im_shape shape,
                 im_error *err)
{
    im_tensor tensor = {.dtype = IM_FLOAT32, .shape = shape, .data = (float *)values};
    tensor.bytes = im_shape_count(&shape) * sizeof(float);
    char *path = im_str_format("%s/%s.npy", folder, name);
    bool ok = im_npy_save(path, &tensor, err);
    free(path);
    return ok;
}

static bool save_mask(const char *folder, const im_framing *framing, im_error *err)
{
    float *mask = im_alloc(framing->frames, sizeof *mask);
    for (size_t i = 0; i < framing->heard; i++) {
        mask[framing->first_heard + i] = 1;
    }
    bool ok = save(folder, "mask", mask, (im_shape){1, {(int64_t)framing->frames}}, err);
    free(mask);
    return ok;
}

static bool save_features(const char *folder, const im_logmel_config *config,
                          const im_recording *audio, im_simd tier, im_error *err)
{
    im_shape shape = {2, {config->n_mels, (int64_t)im_framing_of(config, audio->count).frames}};
    im_logmel *logmel = NULL;
    if (!im_logmel_create(config, tier, &logmel, err)) {
        return false;
    }
    float *features = im_alloc(im_shape_count(&shape), sizeof *features);
    im_logmel_run(logmel, audio->samples, audio->count, IM_MELS_BY_FRAMES, features);
    bool ok = save(folder, im_simd_name(tier), features, shape, err);
    free(features);
    im_logmel_free(logmel);
    return ok;
}

static bool save_all(const char *folder, const im_logmel_config *config, const im_recording *audio,
                     im_error *err)
{
    im_framing framing = im_framing_of(config, audio->count);
    bool ok = save(folder, "waveform", audio->samples, (im_shape){1, {(int64_t)audio->count}}, err)
           && save_mask(folder, &framing, err);
    for (im_simd tier = 0; ok && tier < IM_SIMD_COUNT; tier++) {
        ok = !im_simd_supported(tier) || save_features(folder, config, audio, tier, err);
    }
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        return 2;
    }
    im_error err;
    im_logmel_config config;
    im_recording audio = {0};
    json_t *settings = json_loads(argv[2], 0, NULL);
    bool ok = im_logmel_config_from_json(settings, &config, &err)
           && im_recording_load(argv[1], config.sample_rate, 0, &audio, &err)
           && save_all(argv[3], &config, &audio, &err);

    fputs(audio.doubt ? audio.doubt : "", stdout);
    im_recording_free(&audio);
    json_decref(settings);
    if (!ok) {
        fprintf(stderr, "%s\n", err.message);
    }
    return !ok;
}
