#include "api/entry.h"
#include "engine/logmel/frontend.h"

#include <math.h>

struct infermeter_logmel {
    im_logmel_config config;
    im_frontend *frontend; /* NULL until it is needed with the present settings */
};

infermeter_logmel *infermeter_logmel_create(const char *variant, infermeter_error **error)
{
    im_error err = {0};
    infermeter_logmel logmel = {0};
    locale_t locale = im_api_enter();
    bool ok = im_api_given(variant, &err) && im_logmel_variant(variant, &logmel.config, &err);
    return im_api_leave(locale, ok, &err, error) ? im_memdup(&logmel, sizeof logmel) : NULL;
}

static bool change(infermeter_logmel *logmel, const char *key, const char *value, im_error *err)
{
    im_logmel_config config = logmel->config;
    json_t *text = im_json_from_text(value);
    bool ok = im_logmel_set(&config, key, text, err);
    if (ok) {
        im_frontend_free(logmel->frontend);
        *logmel = (infermeter_logmel){.config = config};
    }
    json_decref(text);
    return ok;
}

bool infermeter_logmel_set(infermeter_logmel *logmel, const char *key, const char *value,
                           infermeter_error **error)
{
    im_error err = {0};
    locale_t locale = im_api_enter();
    bool ok = im_api_given(logmel, &err) && im_api_given(key, &err) && im_api_given(value, &err)
           && change(logmel, key, value, &err);
    return im_api_leave(locale, ok, &err, error);
}

/* The floor under the logarithm would pass a NaN off as silence. */
static bool check_samples(const float *samples, size_t count, im_error *err)
{
    if (count == 0 || count > IM_AUDIO_MAX_SAMPLES) {
        return im_fail(err, "there are %zu samples; give from 1 to %zu at a time", count,
                       IM_AUDIO_MAX_SAMPLES);
    }
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(samples[i])) {
            return im_fail(err, "sample %zu is %g; audio lies between -1 and 1", i, samples[i]);
        }
    }
    return true;
}

static bool prepare(infermeter_logmel *logmel, size_t count, im_error *err)
{
    const im_frame_layout features = {IM_FLOAT32, {2, {logmel->config.n_mels, -1}}};
    const im_frame_layout mask = {IM_FLOAT32, {1, {-1}}};
    return (logmel->frontend
            || im_frontend_create(&logmel->config, &features, &mask, &logmel->frontend, err))
        && im_frontend_reserve(logmel->frontend, count, err);
}

bool infermeter_logmel_compute(infermeter_logmel *logmel, const float *samples, size_t count,
                               const float **features, size_t *bands, size_t *frames,
                               infermeter_error **error)
{
    im_error err = {0};
    locale_t locale = im_api_enter();
    bool ok = im_api_given(logmel, &err) && im_api_given(samples, &err)
           && im_api_given(features, &err) && im_api_given(bands, &err)
           && im_api_given(frames, &err) && check_samples(samples, count, &err)
           && prepare(logmel, count, &err);
    if (ok) {
        const im_tensor *made = im_frontend_run(logmel->frontend, samples, count)->items;
        *features = made->data;
        *bands = (size_t)made->shape.dims[0];
        *frames = (size_t)made->shape.dims[1];
    }
    return im_api_leave(locale, ok, &err, error);
}

void infermeter_logmel_free(infermeter_logmel *logmel)
{
    if (logmel) {
        im_frontend_free(logmel->frontend);
        free(logmel);
    }
}
