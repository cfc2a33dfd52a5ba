#include "inputs/wishes.h"

#include "base/file.h"
#include "base/str.h"
#include "inputs/sets.h"

#include <string.h>

enum {
    MAX_POSITION = 255,
    MAX_INPUTS = 10000,
};

/* For an input that declares no type. */
static im_dtype type_of_text(const char *text)
{
    const char *dots = strstr(text, "..");
    bool whole = dots && strchr(text, '.') == dots && strrchr(text, '.') == dots + 1;
    return whole                                                   ? IM_INT64
         : im_str_ends(text, "true") || im_str_ends(text, "false") ? IM_BOOL
                                                                   : IM_FLOAT32;
}

static bool read_elements(im_given *given, size_t input, const im_request_part *part, im_error *err)
{
    im_port *port = &given->ports[input];
    im_wish *wish = &given->wishes[input];
    if (wish->has_fill || wish->file.source) {
        return im_fail(err, "--input gives \"%s\" twice; for several sets use --inputs",
                       port->name);
    }
    if (part->kind == IM_PART_FILE) {
        return im_given_load_file(given, input, part->text, &wish->file, err);
    }
    if (port->dtype == IM_DTYPE_UNKNOWN) {
        port->dtype = part->text  ? type_of_text(part->text)
                    : part->dtype ? part->dtype
                                  : IM_FLOAT32;
    }
    wish->has_fill = true;
    wish->fill_reason = part->reason;
    if (part->text ? im_fill_parse(part->text, port->dtype, &wish->fill, err)
                   : im_fill_of_numbers(part->numbers, part->count, part->kind == IM_PART_RANGE,
                                        port->dtype, &wish->fill, err)) {
        return true;
    }
    if (part->text && im_file_exists(part->text)) {
        im_error_write(err, "%s is not a .npy, .npz or .pb file; save the tensor with numpy.save",
                       part->text);
    }
    return im_error_context(err, "--input %s", port->name);
}

static bool read_part(im_given *given, const im_request_part *part, im_error *err)
{
    size_t input = 0;
    if (!part->input && given->count != 1) {
        return im_fail(err, "--input %s does not say which input; write NAME=%s", part->text,
                       part->text);
    }
    if (part->input && !im_given_find(given, part->input, &input)) {
        im_given_pass_over(given, part->kind == IM_PART_SHAPE ? "--shape" : "--input", part->input);
        return true;
    }
    if (part->kind != IM_PART_SHAPE) {
        return read_elements(given, input, part, err);
    }
    im_wish *wish = &given->wishes[input];
    wish->has_shape = true;
    wish->shape = part->shape;
    wish->shape_reason = part->reason;
    return im_given_check_shape(&given->ports[input], &wish->shape, "--shape", err);
}

static void imply_port(im_signature *signature, const char *name)
{
    size_t position = 0;
    bool by_position = im_given_parse_position(name, &position) && position <= MAX_POSITION;
    while (by_position && signature->input_count <= position) {
        size_t next = signature->input_count;
        IM_PUSH(signature->inputs, signature->input_count)->name = im_str_format("%zu", next);
    }
    if (!by_position && !im_ports_find(signature->inputs, signature->input_count, name)) {
        IM_PUSH(signature->inputs, signature->input_count)->name = im_str_copy(name);
    }
}

/* Positions come first, since a call passes them before any name. */
static bool imply_signature(im_given *given, im_error *err)
{
    for (int named = 0; named < 2; named++) {
        for (size_t i = 0; i < given->request->part_count; i++) {
            const char *name = given->request->parts[i].input;
            if (name && (named || (*name >= '0' && *name <= '9'))) {
                imply_port(&given->implied, name);
            }
        }
    }
    return given->implied.input_count || im_given_imply_from_set(given, err);
}

static bool check_wish(im_given *given, size_t input, im_error *err)
{
    im_port *port = &given->ports[input];
    const im_wish *wish = &given->wishes[input];
    const im_data *data = im_given_data(given, 0, input);
    if (data && wish->has_shape && !im_shape_equal(&data->tensor.shape, &wish->shape)) {
        return im_fail(err, "--shape gives \"%s\" another shape than %s has; leave one out",
                       port->name, data->source);
    }
    bool typed = port->dtype && (port->kind != IM_VALUE_MAP || port->key_dtype);
    if (!typed && given->hints.graph) {
        return im_fail(err,
                       "input \"%s\" is not a tensor, a sequence of tensors or a map; "
                       "export the model with tensor inputs",
                       port->name);
    }
    if (!given->hints.graph && !port->has_shape && !data && !wish->has_shape && !wish->has_fill) {
        return im_fail(err, "the shape of input \"%s\" is unknown; give --shape %s:SIZES",
                       port->name, port->name);
    }
    port->dtype = port->dtype == IM_DTYPE_UNKNOWN ? IM_FLOAT32 : port->dtype;
    return true;
}

bool im_given_read(const im_signature *signature, im_hints hints, const im_input_request *request,
                   im_given *given, im_error *err)
{
    *given = (im_given){request, hints, .places = json_object(), .unused = json_object()};
    if (!hints.graph && signature->input_count == 0) {
        if (!imply_signature(given, err)) {
            return false;
        }
        signature = &given->implied;
    }
    if (signature->input_count > MAX_INPUTS) {
        return im_fail(err,
                       "the model has %zu inputs, and the limit is %d; store weights in the model",
                       signature->input_count, MAX_INPUTS);
    }
    given->signature = signature;
    given->count = signature->input_count;
    given->ports = im_memdup(signature->inputs, given->count * sizeof *given->ports);
    given->wishes = im_alloc(given->count, sizeof *given->wishes);
    for (size_t i = 0; i < given->count; i++) {
        json_object_set_new_nocheck(given->places, given->ports[i].name,
                                    json_integer((json_int_t)i));
    }
    im_given_check_dims(given);
    bool ok = true;
    for (size_t i = 0; ok && i < request->part_count; i++) {
        ok = read_part(given, &request->parts[i], err);
    }
    ok = ok && im_given_load_sets(given, err);
    for (size_t i = 0; ok && i < given->count; i++) {
        ok = check_wish(given, i, err);
    }
    return ok;
}
