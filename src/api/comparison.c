#include "api/entry.h"
#include "api/result.h"
#include "api/settings.h"
#include "api/supervision.h"
#include "base/str.h"

struct infermeter_comparison {
    im_function *functions;
    size_t count;
    im_spec settings;
};

static const im_options options = {{&im_method_options, &im_limit_options}, 2};
/* A function has no outputs to hold to a tolerance, and a library has nowhere to print. */
static const char *const keys[] = {"warmup",    "iterations", "repeats",    "time",
                                   "precision", "threshold",  "interval",   "seed",
                                   "cpus",      "timeout",    "max-memory", NULL};

infermeter_comparison *infermeter_comparison_create(void)
{
    locale_t locale = im_api_enter();
    infermeter_comparison *comparison = im_alloc(1, sizeof *comparison);
    comparison->settings = im_settings_create(&options);
    im_api_leave(locale, true, NULL, NULL);
    return comparison;
}

static bool check_name(const char *name, im_error *err)
{
    json_t *text = json_string(name);
    bool ok = json_string_length(text) > 0;
    json_decref(text);
    return ok || im_fail(err, "a function's name is empty or is not UTF-8; give it another");
}

bool infermeter_comparison_add(infermeter_comparison *comparison, const char *name,
                               infermeter_function *setup, infermeter_function *call, void *context,
                               infermeter_error **error)
{
    im_error err = {0};
    bool ok = im_api_given(comparison, &err) && im_api_given(name, &err) && im_api_given(call, &err)
           && check_name(name, &err);
    if (ok) {
        *IM_PUSH(comparison->functions, comparison->count) =
            (im_function){im_str_copy(name), setup, call, context};
    }
    return im_api_finish(ok, &err, error);
}

bool infermeter_comparison_set(infermeter_comparison *comparison, const char *key,
                               const char *value, infermeter_error **error)
{
    im_error err = {0};
    locale_t locale = im_api_enter();
    bool ok = im_api_given(comparison, &err) && im_api_given(key, &err) && im_api_given(value, &err)
           && im_settings_set(&comparison->settings, &options, keys, key, value, &err);
    return im_api_leave(locale, ok, &err, error);
}

infermeter_result *infermeter_comparison_run(const infermeter_comparison *comparison,
                                             infermeter_error **error)
{
    im_error err = {0};
    im_buffer json = {0};
    infermeter_result *result = NULL;
    locale_t locale = im_api_enter();
    bool ok = im_api_given(comparison, &err)
           && (comparison->count
               || im_fail(&err, "there is nothing to measure; call infermeter_comparison_add"))
           && im_supervise_functions(comparison->functions, comparison->count,
                                     &comparison->settings, &json, &err)
           && im_api_result_create(&json, &result, &err);
    im_buffer_free(&json);
    im_api_leave(locale, ok, &err, error);
    return result;
}

void infermeter_comparison_free(infermeter_comparison *comparison)
{
    if (comparison) {
        for (size_t i = 0; i < comparison->count; i++) {
            free(comparison->functions[i].name);
        }
        free(comparison->functions);
        im_spec_free(&comparison->settings);
        free(comparison);
    }
}
