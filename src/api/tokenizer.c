#include "engine/tokenizer/tokenizer.h"

#include "api/entry.h"
#include "api/settings.h"
#include "base/str.h"
#include "engine/tokenizer/locate.h"

struct infermeter_tokenizer {
    im_tokenizer *engine;
    im_spec settings;
    im_encode_options encoding;
};

static const im_option_set rows = {
    .options =
        (const im_option[]){
            {"add-special-tokens", "true|false", IM_OPTION_CHOICE, .fallback = "true"},
            {"max-length", "N", IM_OPTION_INTEGER, .fallback = "0"},
            {0},
        },
};
static const im_options options = {{&rows}, 1};
static const char *const keys[] = {"add-special-tokens", "max-length", NULL};

infermeter_tokenizer *infermeter_tokenizer_create(const char *name, infermeter_error **error)
{
    im_error err = {0};
    im_tokenizer_file file = {0};
    im_tokenizer *engine = NULL;
    infermeter_tokenizer *tokenizer = NULL;
    locale_t locale = im_api_enter();
    bool ok = im_api_given(name, &err) && im_tokenizer_locate(name, &file, &err)
           && im_tokenizer_open(file.path, file.encoding, &engine, NULL, &err);
    if (ok) {
        tokenizer = im_alloc(1, sizeof *tokenizer);
        tokenizer->engine = engine;
        tokenizer->settings = im_settings_create(&options);
    }
    free(file.path);
    im_api_leave(locale, ok, &err, error);
    return tokenizer;
}

bool infermeter_tokenizer_set(infermeter_tokenizer *tokenizer, const char *key, const char *value,
                              infermeter_error **error)
{
    im_error err = {0};
    locale_t locale = im_api_enter();
    bool ok = im_api_given(tokenizer, &err) && im_api_given(key, &err) && im_api_given(value, &err)
           && im_settings_set(&tokenizer->settings, &options, keys, key, value, &err);
    if (ok) {
        const json_t *values = tokenizer->settings.values;
        tokenizer->encoding = (im_encode_options){
            .no_template = im_str_equal(im_json_text(values, "add_special_tokens", ""), "false"),
            .max_length = (size_t)im_json_int(values, "max_length", 0)};
    }
    return im_api_leave(locale, ok, &err, error);
}

bool infermeter_tokenizer_encode(infermeter_tokenizer *tokenizer, const char *text, size_t size,
                                 const uint32_t **ids, size_t *count, infermeter_error **error)
{
    /* Not cleared, since its 4 KB would count in the time of a short text. */
    im_error err;
    im_token_ids out = {0};
    text = size ? text : "";
    bool ok = im_api_given(tokenizer, &err) && im_api_given(text, &err) && im_api_given(ids, &err)
           && im_api_given(count, &err)
           && im_tokenizer_encode(tokenizer->engine, (im_bytes){(const uint8_t *)text, size},
                                  tokenizer->encoding, &out, &err);
    if (ok) {
        *ids = out.ids;
        *count = out.count;
    }
    return im_api_finish(ok, &err, error);
}

void infermeter_tokenizer_free(infermeter_tokenizer *tokenizer)
{
    if (tokenizer) {
        im_tokenizer_close(tokenizer->engine);
        im_spec_free(&tokenizer->settings);
        free(tokenizer);
    }
}
