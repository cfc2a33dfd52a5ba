#include "format/tensor/signature.h"

#include "base/str.h"

#include <inttypes.h>

im_port *im_ports_find(im_port *ports, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (im_str_equal(ports[i].name, name)) {
            return &ports[i];
        }
    }
    return NULL;
}

void im_port_print(im_buffer *out, const im_port *port)
{
    if (port->kind == IM_VALUE_MAP) {
        im_buffer_printf(out, "map of %s to ", im_dtype_name(port->key_dtype));
    }
    im_buffer_printf(out, "%s%s%s[%s", port->optional ? "optional " : "",
                     port->kind == IM_VALUE_SEQUENCE ? "sequence of " : "",
                     im_dtype_name(port->dtype), port->has_shape ? "" : "...");
    for (size_t i = 0; port->has_shape && i < port->shape.rank; i++) {
        im_buffer_puts(out, i ? "," : "");
        if (port->shape.dims[i] >= 0) {
            im_buffer_printf(out, "%" PRId64, port->shape.dims[i]);
        } else {
            im_buffer_puts(out, port->symbols[i] ? port->symbols[i] : "?");
        }
    }
    im_buffer_putc(out, ']');
}

static json_t *port_to_json(const im_port *port)
{
    json_t *shape = port->has_shape ? json_array() : json_null();
    for (size_t i = 0; port->has_shape && i < port->shape.rank; i++) {
        int64_t size = port->shape.dims[i];
        json_array_append_new(shape,
                              size >= 0 ? json_integer(size) : im_json_from_text(port->symbols[i]));
    }
    return json_pack("{so ss so so* so* ss*}", "name", im_json_from_text(port->name), "dtype",
                     im_dtype_name(port->dtype), "shape", shape, "sequence",
                     port->kind == IM_VALUE_SEQUENCE ? json_true() : NULL, "optional",
                     port->optional ? json_true() : NULL, "keys",
                     port->kind == IM_VALUE_MAP ? im_dtype_name(port->key_dtype) : NULL);
}

static json_t *ports_to_json(const im_port *ports, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, port_to_json(&ports[i]));
    }
    return list;
}

json_t *im_signature_to_json(const im_signature *signature)
{
    return json_pack("{so so}", "inputs", ports_to_json(signature->inputs, signature->input_count),
                     "outputs", ports_to_json(signature->outputs, signature->output_count));
}

static bool port_from_json(const json_t *json, im_port *port, im_error *err)
{
    const json_t *shape = json_object_get(json, "shape");
    port->name = im_str_copy(im_json_text(json, "name", ""));
    port->key_dtype = im_dtype_named(im_json_text(json, "keys", ""));
    port->kind = port->key_dtype                ? IM_VALUE_MAP
               : im_json_flag(json, "sequence") ? IM_VALUE_SEQUENCE
                                                : IM_VALUE_TENSOR;
    port->optional = im_json_flag(json, "optional");
    port->dtype = im_dtype_named(im_json_text(json, "dtype", ""));
    port->has_shape = json_is_array(shape);
    if (json_array_size(shape) > IM_MAX_RANK) {
        return im_fail(err, "\"%s\" has %zu dimensions, and the limit is %d", port->name,
                       json_array_size(shape), IM_MAX_RANK);
    }
    port->shape.rank = json_array_size(shape);
    for (size_t i = 0; i < port->shape.rank; i++) {
        const json_t *dim = json_array_get(shape, i);
        port->shape.dims[i] = json_is_integer(dim) ? IM_MAX(json_integer_value(dim), -1) : -1;
        port->symbols[i] = im_str_copy(json_string_value(dim));
    }
    return true;
}

static bool ports_from_json(const json_t *list, im_port **ports, size_t *count, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        ok = port_from_json(json_array_get(list, i), IM_PUSH(*ports, *count), err);
    }
    return ok;
}

bool im_signature_from_json(const json_t *json, im_signature *signature, im_error *err)
{
    *signature = (im_signature){0};
    return ports_from_json(json_object_get(json, "inputs"), &signature->inputs,
                           &signature->input_count, err)
        && ports_from_json(json_object_get(json, "outputs"), &signature->outputs,
                           &signature->output_count, err);
}

static void free_ports(im_port *ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(ports[i].name);
        for (size_t axis = 0; axis < IM_MAX_RANK; axis++) {
            free(ports[i].symbols[axis]);
        }
    }
    free(ports);
}

void im_signature_free(im_signature *signature)
{
    free_ports(signature->inputs, signature->input_count);
    free_ports(signature->outputs, signature->output_count);
    *signature = (im_signature){0};
}

json_t *im_tensors_index(const im_tensors *tensors)
{
    json_t *index = json_object();
    for (size_t i = tensors->count; i-- > 0;) {
        json_object_set_new_nocheck(index, tensors->items[i].name, json_integer((json_int_t)i));
    }
    return index;
}

im_shape im_shape_from_json(const json_t *sizes)
{
    im_shape shape = {.rank = IM_MIN(json_array_size(sizes), IM_MAX_RANK)};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = json_integer_value(json_array_get(sizes, axis));
    }
    return shape;
}

json_t *im_shape_to_json(const im_shape *shape)
{
    json_t *sizes = json_array();
    for (size_t axis = 0; axis < shape->rank; axis++) {
        json_array_append_new(sizes, json_integer(shape->dims[axis]));
    }
    return sizes;
}
