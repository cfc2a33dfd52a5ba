#include "base/json.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

const char *im_json_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

int64_t im_json_int(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double im_json_number(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool im_json_flag(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

json_t *im_json_from_text(const char *text)
{
    if (!text) {
        return json_null();
    }
    im_buffer valid = {0};
    for (im_bytes rest = {(const uint8_t *)text, strlen(text)}; rest.size;) {
        uint32_t code_point = 0;
        size_t length = im_utf8_decode(rest, &code_point);
        if (length) {
            im_buffer_add(&valid, rest.data, length);
        } else {
            im_buffer_puts(&valid, "\xEF\xBF\xBD");
            length = 1;
        }
        rest = (im_bytes){rest.data + length, rest.size - length};
    }
    json_t *value = json_string_nocheck(im_buffer_text(&valid));
    im_buffer_free(&valid);
    return value;
}

json_t *im_json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *im_json_from_exact(double value)
{
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                         : im_json_from_number(value);
}

void im_json_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, im_json_from_text(text));
}

void im_json_set_int(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void im_json_set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, im_json_from_number(value));
}

static json_t *child(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key)) {
        json_object_set_new(object, key, make());
    }
    return json_object_get(object, key);
}

json_t *im_json_child_object(json_t *object, const char *key)
{
    return child(object, key, json_object);
}

json_t *im_json_child_array(json_t *object, const char *key)
{
    return child(object, key, json_array);
}
