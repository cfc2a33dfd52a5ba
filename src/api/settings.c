#include "api/settings.h"

#include "base/str.h"

im_spec im_settings_create(const im_options *options)
{
    im_spec settings = {0};
    im_spec_parse("", options, NULL, 0, &settings, &(im_error){0});
    return settings;
}

static bool check_key(const char *const *keys, const char *key, im_error *err)
{
    im_buffer known = {0};
    bool ok = false;
    for (; *keys; keys++) {
        ok |= im_str_equal(*keys, key);
        im_buffer_separate(&known, ", ");
        im_buffer_puts(&known, *keys);
    }
    ok = ok || im_fail(err, "there is no setting \"%s\"; use one of %s", key, known.data);
    im_buffer_free(&known);
    return ok;
}

bool im_settings_set(im_spec *settings, const im_options *options, const char *const *keys,
                     const char *key, const char *value, im_error *err)
{
    im_spec parsed = {0};
    char *word = im_str_format("--%s=%s", key, value);
    bool ok = check_key(keys, key, err)
           && im_spec_parse("", options, (const char *[]){word}, 1, &parsed, err);
    if (ok) {
        json_object_update(settings->values, parsed.given);
        json_object_update(settings->given, parsed.given);
    }
    im_spec_free(&parsed);
    free(word);
    return ok;
}
