/* Whatever front end some metadata describes must run, and give finite features. */
#include "fuzz.h"

#include "base/memory.h"
#include "engine/logmel/framing.h"
#include "engine/logmel/logmel.h"
#include "engine/logmel/metadata.h"

#include <math.h>

static void run(const im_logmel_config *config, const uint8_t *data, size_t size)
{
    im_error err;
    im_logmel *logmel = NULL;
    size_t frames = im_framing_of(config, size).frames;
    size_t values = frames * (size_t)config->n_mels;
    if (frames * (size_t)(config->n_fft + config->n_mels) > 1 << 20 || config->n_fft > 2048
        || !im_logmel_create(config, im_simd_best(), &logmel, &err)) {
        return;
    }
    float *samples = im_alloc(size, sizeof *samples);
    float *features = im_alloc(values, sizeof *features);
    for (size_t i = 0; i < size; i++) {
        samples[i] = (float)data[i] / 128 - 1;
    }
    im_logmel_run(logmel, samples, size, size % 2, features);
    for (size_t i = 0; i < values; i++) {
        if (!isfinite(features[i])) {
            abort();
        }
    }
    im_logmel_free(logmel);
    free(samples);
    free(features);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_error err;
    im_metadata metadata = {0};
    im_logmel_config config;
    json_t *json = json_loadb((const char *)data, size, JSON_DECODE_ANY, NULL);
    if (json && im_metadata_parse(json, &metadata, &err)
        && im_metadata_frontend(&metadata, NULL, NULL, &config, &err)) {
        run(&config, data, size);
    }
    im_metadata_free(&metadata);
    json_decref(json);
    return 0;
}
