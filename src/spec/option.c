/* Takes an option's text apart into keys, lists and ranges. */
#include "spec/option.h"

#include "base/str.h"

#include <string.h>

char *im_option_key(const im_option *option)
{
    char *key = im_str_format("%s", option->name);
    for (char *dash = key; (dash = strchr(dash, '-'));) {
        *dash = '_';
    }
    return key;
}

static bool append(json_t *list, json_t *value, im_error *err)
{
    if (value && json_array_size(list) >= IM_MAX_LIST) {
        json_decref(value);
        return im_fail(err, "a list holds at most %d values; give fewer", IM_MAX_LIST);
    }
    return value && json_array_append_new(list, value) == 0;
}

static bool parse_integer(const im_option *option, const char *text, int64_t *value, im_error *err)
{
    json_t *json = im_option_parse(option, text, err);
    bool ok = json != NULL;
    *value = json_integer_value(json);
    json_decref(json);
    return ok;
}

/* FIRST-LAST counts up by one, FIRST-LAST+N by N, and FIRST-LASTxN by a factor. */
static bool append_range(const im_option *option, char *text, json_t *list, im_error *err)
{
    const char *first_text = strsep(&text, "-");
    bool geometric = strpbrk(text, "xX") != NULL;
    const char *last_text = strsep(&text, "xX+");
    const im_option step_option = {.type = IM_OPTION_INTEGER, .least = geometric ? 2 : 1};
    int64_t value = 0;
    int64_t last = 0;
    int64_t step = 1;
    bool ok = parse_integer(option, first_text, &value, err)
           && parse_integer(option, last_text, &last, err)
           && (!text || parse_integer(&step_option, text, &step, err));
    if (ok && (value > last || (geometric && value == 0))) {
        return im_fail(err, "a range must rise; write it as 1-4, 8-32+8 or 16-512x2");
    }
    while (ok && value <= last) {
        ok = append(list, json_integer(value), err);
        value = !geometric ? value + step : value > last / step ? last + 1 : value * step;
    }
    return ok;
}

static bool append_list(const im_option *option, const char *text, json_t *list, im_error *err)
{
    char *copy = im_str_copy(text);
    char *rest = copy;
    bool ok = true;
    while (ok && rest) {
        char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        bool range = option->type == IM_OPTION_INTEGER && *item != '-' && strchr(item, '-');
        ok = range ? append_range(option, item, list, err)
                   : append(list, im_option_parse(option, item, err), err);
    }
    free(copy);
    return ok;
}

static bool store(const im_option *option, const char *text, json_t *into, const char *key,
                  im_error *err)
{
    if (im_option_has(option, IM_OPTION_LIST)) {
        return append_list(option, text, im_json_child_array(into, key), err);
    }
    json_t *value = im_option_parse(option, text, err);
    if (im_option_has(option, IM_OPTION_REPEATS)) {
        return append(im_json_child_array(into, key), value, err);
    }
    return value && json_object_set_new(into, key, value) == 0;
}

static bool store_pair(const im_option *option, const char *text, json_t *into, im_error *err)
{
    const char *mark = option->type == IM_OPTION_TEXT ? strchr(text, option->separator)
                                                      : strrchr(text, option->separator);
    if (!mark || mark == text) {
        return im_fail(err, "\"%s\" is not of the form %s", text, option->value);
    }
    char *key = im_str_copy_n(text, (size_t)(mark - text));
    bool ok = store(option, mark + 1, into, key, err);
    free(key);
    return ok;
}

bool im_option_store(const im_option *option, const char *text, json_t *values, im_error *err)
{
    char *key = im_option_key(option);
    bool ok = option->separator ? store_pair(option, text, im_json_child_object(values, key), err)
                                : store(option, text, values, key, err);
    free(key);
    return ok || im_error_context(err, "--%s", option->name);
}
