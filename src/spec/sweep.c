#include "spec/sweep.h"

typedef struct {
    const char *key;
    const char *inner_key; /* for options typed as KEY=VALUE */
    json_t *values;
} axis;

bool im_sweep_check_count(size_t cases, im_error *err)
{
    return cases <= IM_MAX_CASES
        || im_fail(err, "this makes more than %d cases; shorten the lists", IM_MAX_CASES);
}

void im_sweep_add_value(im_buffer *label, const json_t *value)
{
    if (json_is_string(value)) {
        im_buffer_puts(label, json_string_value(value));
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            im_buffer_puts(label, i ? "x" : "");
            im_sweep_add_value(label, json_array_get(value, i));
        }
    } else {
        im_buffer_printf(label, "%.16g", json_number_value(value));
    }
}

static json_t *extended(const json_t *point, const axis *along, json_t *value, bool varies)
{
    json_t *copy = json_deep_copy(point);
    json_t *params = json_object_get(copy, "params");
    const char *key = along->inner_key ? along->inner_key : along->key;
    json_object_set(along->inner_key ? im_json_child_object(params, along->key) : params, key,
                    value);
    if (varies) {
        im_buffer label = {0};
        im_buffer_puts(&label, im_json_text(point, "label", ""));
        im_buffer_separate(&label, " ");
        im_buffer_printf(&label, "%s=", key);
        im_sweep_add_value(&label, value);
        im_json_set_text(copy, "label", label.data);
        im_buffer_free(&label);
        json_object_set(im_json_child_object(copy, "axes"), key, value);
    }
    return copy;
}

static bool multiply(json_t **points, const axis *along, bool is_list, im_error *err)
{
    size_t count = is_list ? json_array_size(along->values) : 1;
    if (!im_sweep_check_count(count * json_array_size(*points), err)) {
        return false;
    }
    json_t *product = json_array();
    for (size_t i = 0; i < json_array_size(*points); i++) {
        for (size_t j = 0; j < count; j++) {
            json_t *value = is_list ? json_array_get(along->values, j) : along->values;
            json_array_append_new(product,
                                  extended(json_array_get(*points, i), along, value, count > 1));
        }
    }
    json_decref(*points);
    *points = product;
    return true;
}

static bool add_option(json_t **points, const im_option *option, const json_t *values, bool is_axis,
                       im_error *err)
{
    char *key = im_option_key(option);
    axis along = {.key = key, .values = json_object_get(values, key)};
    bool is_list = is_axis && im_option_has(option, IM_OPTION_REPEATS);
    bool ok = true;
    if (is_list && option->separator) {
        json_t *pairs = along.values;
        json_object_foreach (pairs, along.inner_key, along.values) {
            ok = ok && multiply(points, &along, true, err);
        }
    } else if (along.values) {
        ok = multiply(points, &along, is_list, err);
    }
    free(key);
    return ok;
}

json_t *im_sweep_points(const im_options *options, const json_t *values, unsigned flags,
                        im_error *err)
{
    json_t *points = json_pack("[{s{} ss}]", "params", "label", "");
    for (size_t i = 0; i < options->count; i++) {
        for (const im_option *option = options->sets[i]->options; option->name; option++) {
            bool is_axis = im_option_has(option, flags);
            bool is_plain = flags == IM_OPTION_COMPARES && im_option_has(option, IM_OPTION_PARAM)
                         && !im_option_has(option, IM_OPTION_SWEEPS);
            if ((is_axis || is_plain) && !add_option(&points, option, values, is_axis, err)) {
                json_decref(points);
                return NULL;
            }
        }
    }
    return points;
}
