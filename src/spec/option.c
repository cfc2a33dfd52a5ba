#include "spec/option.h"

#include "base/str.h"
#include "format/tensor/tensor.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double size;
} unit;

static const unit no_units[] = {{"", 1}, {0}};
static const unit percent_units[] = {{"", 0.01}, {"%", 0.01}, {0}};
static const unit time_units[] = {{"ns", 1},     {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3},
                                  {"ms", 1e6},   {"s", 1e9},  {"m", 60e9}, {"min", 60e9},
                                  {"h", 3600e9}, {0}};
static const unit byte_units[] = {{"B", 1},       {"k", 0x1p10},   {"kB", 0x1p10},  {"KiB", 0x1p10},
                                  {"M", 0x1p20},  {"MB", 0x1p20},  {"MiB", 0x1p20}, {"G", 0x1p30},
                                  {"GB", 0x1p30}, {"GiB", 0x1p30}, {"TB", 0x1p40},  {0}};

/* NaN unless the text is a decimal number and one of the units. */
static double quantity(const char *text, const unit *units)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || strspn(text, " +-.0123456789eE") < (size_t)(end - text)) {
        return NAN;
    }
    end += strspn(end, " ");
    for (; units->name; units++) {
        if (strcasecmp(end, units->name) == 0) {
            return value * units->size;
        }
    }
    return NAN;
}

static json_t *refuse(const char *text, const char *wanted, im_error *err)
{
    im_error_write(err, "\"%s\" is not %s", text, wanted);
    return NULL;
}

static json_t *parse_number(const im_option *option, const char *text, bool whole, im_error *err)
{
    double most = option->most != 0 ? option->most : 0x1p53;
    double value = quantity(text, no_units);
    if (value >= option->least && value <= most && (!whole || value == floor(value))) {
        return whole ? json_integer((json_int_t)value) : json_real(value);
    }
    const char *kind = whole ? "whole number" : "number";
    if (option->most != 0 || value > most) {
        im_error_write(err, "\"%s\" is not a %s from %.16g to %.16g", text, kind, option->least,
                       most);
    } else {
        im_error_write(err, "\"%s\" is not a %s of at least %.16g", text, kind, option->least);
    }
    return NULL;
}

static json_t *parse_duration(const im_option *option, const char *text, im_error *err)
{
    double ns = quantity(text, time_units);
    if (ns >= option->least && ns < 1e17) {
        return json_real(ns);
    }
    if (quantity(text, no_units) > 0) {
        im_error_write(err, "\"%s\" needs a unit; write %ss or %sms", text, text, text);
        return NULL;
    }
    return refuse(text, "a positive duration such as 500ms, 20s or 2min", err);
}

static json_t *parse_choice(const char *choices, const char *text, im_error *err)
{
    for (const char *word = choices; *word;) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncasecmp(word, text, length) == 0) {
            return json_stringn(word, length);
        }
        word += length + (word[length] == '|');
    }
    im_error_write(err, "\"%s\" is not one of %s", text, choices);
    return NULL;
}

static json_t *parse_shape(const char *text, im_error *err)
{
    json_t *shape = json_array();
    const char *rest = text + strspn(text, " [(");
    while (isdigit((unsigned char)*rest) && strspn(rest, "0123456789") <= 15) {
        char *end = NULL;
        json_array_append_new(shape, json_integer(strtoll(rest, &end, 10)));
        rest = end + strspn(end, " ");
        size_t mark = im_str_starts(rest, "×") ? strlen("×") : *rest && strchr("xX,", *rest);
        if (!mark || !isdigit((unsigned char)rest[mark + strspn(rest + mark, " ")])) {
            break;
        }
        rest += mark + strspn(rest + mark, " ");
    }
    if (rest[strspn(rest, " ])")] || json_array_size(shape) > IM_MAX_RANK) {
        json_decref(shape);
        return refuse(text, "a shape such as 1x3x224x224, of at most 12 dimensions", err);
    }
    return shape;
}

json_t *im_option_parse(const im_option *option, const char *text, im_error *err)
{
    double value = 0;
    switch (option->type) {
    case IM_OPTION_FLAG: return json_true();
    case IM_OPTION_TEXT:
        return *text || option->separator ? im_json_from_text(text) : refuse(text, "a value", err);
    case IM_OPTION_CHOICE: return parse_choice(option->value, text, err);
    case IM_OPTION_INTEGER: return parse_number(option, text, true, err);
    case IM_OPTION_NUMBER: return parse_number(option, text, false, err);
    case IM_OPTION_DURATION: return parse_duration(option, text, err);
    case IM_OPTION_SHAPE: return parse_shape(text, err);
    case IM_OPTION_AMOUNT:
        return isnan(quantity(text, no_units)) ? parse_duration(option, text, err)
                                               : parse_number(option, text, true, err);
    case IM_OPTION_PERCENT:
        value = quantity(text, percent_units);
        return value >= 0 && value <= 1e4 ? json_real(value)
                                          : refuse(text, "a percentage such as 2%", err);
    case IM_OPTION_BYTES:
        value = quantity(text, byte_units);
        return value >= 1 && value <= 0x1p53 ? json_integer((json_int_t)value)
                                             : refuse(text, "a size such as 200MB or 4GB", err);
    }
    return NULL;
}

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
