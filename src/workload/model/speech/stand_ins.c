#include "workload/model/speech/stand_ins.h"

#include "base/str.h"

#include <stdio.h>
#include <string.h>

/* Flags name an input by its name or its position. */
typedef struct {
    const char *name;
    char position[24];
} input_names;

static input_names names_of(const im_feeding *feeding, const im_port *port)
{
    input_names names = {.name = port->name};
    snprintf(names.position, sizeof names.position, "%td", port - feeding->signature->inputs);
    return names;
}

static const char *after_key(const char *text, const char *key)
{
    return im_str_starts(text, key) && text[strlen(key)] == '=' ? text + strlen(key) + 1 : NULL;
}

const char *im_speech_given_value(const im_feeding *feeding, const im_port *port)
{
    input_names names = names_of(feeding, port);
    const char *value = NULL;
    for (size_t i = 0; !value && i < json_array_size(feeding->request.values); i++) {
        const char *text = json_string_value(json_array_get(feeding->request.values, i));
        value = !strchr(text, '=') ? text : after_key(text, names.name);
        value = value ? value : after_key(text, names.position);
    }
    return value;
}

static bool is_sized_by_user(const im_feeding *feeding, const im_port *port)
{
    input_names names = names_of(feeding, port);
    const char *value = im_speech_given_value(feeding, port);
    return json_array_size(feeding->request.sets) || json_object_get(feeding->shapes, names.name)
        || json_object_get(feeding->shapes, names.position)
        || (value
            && (im_str_ends(value, ".npy") || im_str_ends(value, ".npz")
                || im_str_ends(value, ".pb")));
}

static im_shape shape_for(const im_feeding *feeding, const im_frame_input *input, size_t frames)
{
    im_shape shape = im_frame_layout_shape(&input->layout, frames);
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const char *symbol = input->port->symbols[axis];
        shape.dims[axis] =
            symbol ? im_json_int(feeding->dims, symbol, shape.dims[axis]) : shape.dims[axis];
    }
    return shape;
}

static void request_shape(im_feeding *feeding, const im_port *port, const im_shape *shape)
{
    json_t *sizes = im_json_child_array(feeding->shapes, port->name);
    for (size_t axis = 0; axis < shape->rank; axis++) {
        json_array_append_new(sizes, json_integer(shape->dims[axis]));
    }
}

static void request_shapes(im_feeding *feeding, const im_speech_setup *setup)
{
    const im_frame_input *features = &setup->features;
    const im_frame_input *mask = &setup->mask;
    if (is_sized_by_user(feeding, features->port)
        || (mask->port && is_sized_by_user(feeding, mask->port))) {
        return;
    }
    im_shape shape = shape_for(feeding, features, setup->frames);
    request_shape(feeding, features->port, &shape);
    if (mask->port) {
        shape = shape_for(feeding, mask, (size_t)shape.dims[features->frame_axis]);
        request_shape(feeding, mask->port, &shape);
    }
}

json_t *im_speech_request_stand_ins(im_feeding *feeding, const im_speech_setup *setup)
{
    const im_port *mask = setup->mask.port;
    json_t *values = json_array();
    json_array_extend(values, (json_t *)feeding->request.values);
    if (mask && !im_speech_given_value(feeding, mask) && !json_array_size(feeding->request.sets)) {
        json_array_append_new(values, json_sprintf("%s=1", mask->name));
    }
    request_shapes(feeding, setup);
    return values;
}
