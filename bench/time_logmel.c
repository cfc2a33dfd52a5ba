/* time_logmel AUDIO VARIANT CALLS
 * Prints a line for each tier that runs here, the best last: its name and each call's time in ns.
 */
#include "engine/logmel/framing.h"
#include "engine/logmel/logmel.h"
#include "format/audio/recording.h"
#include "host/clock.h"

#include <stdio.h>

static bool time_tier(const im_logmel_config *config, const im_recording *audio, im_simd tier,
                      long calls, im_error *err)
{
    size_t frames = im_framing_of(config, audio->count).frames;
    float *features = im_try_alloc(frames, (size_t)config->n_mels * sizeof *features, err);
    im_logmel *logmel = NULL;
    bool ok = features && im_logmel_create(config, tier, &logmel, err);

    printf("%s", im_simd_name(tier));
    for (long call = 0; ok && call < calls; call++) {
        int64_t start_ns = im_clock_ns();
        im_logmel_run(logmel, audio->samples, audio->count, IM_MELS_BY_FRAMES, features);
        printf(" %lld", (long long)(im_clock_ns() - start_ns));
    }
    printf("\n");
    im_logmel_free(logmel);
    free(features);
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
    bool ok = im_logmel_variant(argv[2], &config, &err)
           && im_recording_load(argv[1], config.sample_rate, 0, &audio, &err);
    for (im_simd tier = 0; ok && tier < IM_SIMD_COUNT; tier++) {
        ok = !im_simd_supported(tier)
          || time_tier(&config, &audio, tier, strtol(argv[3], NULL, 10), &err);
    }
    im_recording_free(&audio);
    if (!ok) {
        fprintf(stderr, "%s\n", err.message);
    }
    return !ok;
}
