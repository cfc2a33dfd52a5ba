#include "result/axes.h"

#include "base/str.h"
#include "spec/sweep.h"

#include <math.h>

void im_axes_add(im_axes *axes, const char *key, const json_t *value)
{
    im_buffer text = {0};
    im_sweep_add_value(&text, value);
    *IM_PUSH(axes->items, axes->count) =
        (im_coordinate){im_str_copy(key), im_str_copy(im_buffer_text(&text)),
                        json_is_number(value) ? json_number_value(value) : NAN};
    im_buffer_free(&text);
}

void im_axes_add_all(im_axes *axes, const json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, key, value) {
        im_axes_add(axes, key, value);
    }
}

const im_coordinate *im_axes_find(const im_axes *axes, const char *key)
{
    for (size_t i = 0; i < axes->count; i++) {
        if (im_str_equal(axes->items[i].key, key)) {
            return &axes->items[i];
        }
    }
    return NULL;
}

void im_axes_describe(const im_axes *axes, const char *except, im_buffer *out)
{
    for (size_t i = 0; i < axes->count; i++) {
        if (!im_str_equal(axes->items[i].key, except)) {
            im_buffer_printf(out, " %s=%s", axes->items[i].key, axes->items[i].text);
        }
    }
}

json_t *im_axes_to_json(const im_axes *axes)
{
    json_t *json = json_object();
    for (size_t i = 0; i < axes->count; i++) {
        const im_coordinate *axis = &axes->items[i];
        json_object_set_new(json, axis->key,
                            isnan(axis->number) ? im_json_from_text(axis->text)
                                                : im_json_from_exact(axis->number));
    }
    return json;
}

void im_axes_free(im_axes *axes)
{
    for (size_t i = 0; i < axes->count; i++) {
        free(axes->items[i].key);
        free(axes->items[i].text);
    }
    free(axes->items);
    *axes = (im_axes){0};
}
