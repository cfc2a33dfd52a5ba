/* Reads up to 30 seconds of raw float32 samples at 16 kHz, and prints a line for each mel band.
 * Usage: logmel VARIANT [SETTING VALUE]... < SAMPLES */
#include <infermeter/infermeter.h>
#include <stdio.h>

enum {
    MOST_SAMPLES = 30 * 16000
};

int main(int argc, char **argv)
{
    static float samples[MOST_SAMPLES];
    if (argc < 2) {
        fputs("usage: logmel VARIANT [SETTING VALUE]... < SAMPLES\n", stderr);
        return 2;
    }
    size_t count = fread(samples, sizeof *samples, MOST_SAMPLES, stdin);
    infermeter_error *error = NULL;
    infermeter_logmel *logmel = infermeter_logmel_create(argv[1], &error);
    bool ok = logmel != NULL;
    for (int i = 2; ok && i < argc; i += 2) {
        ok = infermeter_logmel_set(logmel, argv[i], argv[i + 1], &error);
    }
    const float *values = NULL;
    size_t bands = 0;
    size_t frames = 0;
    ok = ok && infermeter_logmel_compute(logmel, samples, count, &values, &bands, &frames, &error);
    for (size_t band = 0; band < bands; band++) {
        for (size_t frame = 0; frame < frames; frame++) {
            printf("%g%c", values[band * frames + frame], frame + 1 < frames ? ' ' : '\n');
        }
    }
    if (!ok) {
        fprintf(stderr, "%s\n", infermeter_error_message(error));
    }
    infermeter_logmel_free(logmel);
    infermeter_error_free(error);
    return ok ? 0 : 1;
}
