#include "inputs/given.h"

#include "base/file.h"
#include "base/str.h"

#include <string.h>

enum {
    LISTED_NAMES = 8,
    MAX_POSITION = 255,
    MAX_INPUTS = 10000,
};

static bool parse_position(const char *name, size_t *position)
{
    *position = strtoul(name, NULL, 10);
    return *name && name[strspn(name, "0123456789")] == '\0';
}

bool im_given_find(const im_given *given, const char *name, size_t *input)
{
    int64_t place = im_json_int(given->places, name, -1);
    *input = (size_t)place;
    return place >= 0 || (parse_position(name, input) && *input < given->count);
}

const im_data *im_given_data(const im_given *given, size_t set, size_t input)
{
    const im_wish *wish = &given->wishes[input];
    if (wish->file.source) {
        return &wish->file;
    }
    return !wish->has_fill && given->sets[set][input].source ? &given->sets[set][input] : NULL;
}

bool im_given_has_values(const im_given *given, size_t input)
{
    return im_given_data(given, 0, input) || given->wishes[input].has_fill;
}

/* Offers the nearest of the names, or else the first few. */
static void add_names(im_buffer *out, const json_t *names, const char *typed, const char *none)
{
    im_nearest nearest = {.typed = typed};
    const char *name = NULL;
    const json_t *unused = NULL;
    im_buffer list = {0};
    size_t count = 0;
    json_object_foreach ((json_t *)names, name, unused) {
        im_nearest_offer(&nearest, name);
        if (count++ <= LISTED_NAMES) {
            im_buffer_separate(&list, ", ");
            im_buffer_puts(&list, count > LISTED_NAMES ? "..." : name);
        }
    }
    if (nearest.best) {
        im_buffer_printf(out, "; did you mean \"%s\"?", nearest.best);
    } else {
        im_buffer_printf(out, "; %s%s", count ? "it has " : none, im_buffer_text(&list));
    }
    im_buffer_free(&list);
}

static void note_unused(im_given *given, const char *flag, const char *name, im_buffer *why)
{
    char *key = im_str_format("%s %s", flag, name);
    json_object_set_new_nocheck(given->unused, key, im_json_from_text(im_buffer_text(why)));
    free(key);
    im_buffer_free(why);
}

void im_given_pass_over(im_given *given, const char *flag, const char *name)
{
    im_buffer why = {0};
    if (given->hints.graph && given->hints.has_default(given->hints.graph, name)) {
        im_buffer_printf(&why, "%s: \"%s\" keeps the value stored in the model; leave it out", flag,
                         name);
    } else {
        im_buffer_printf(&why, "%s: the model has no input \"%s\"", flag, name);
        add_names(&why, given->places, name, "it takes none");
    }
    note_unused(given, flag, name, &why);
}

static void check_dims(im_given *given)
{
    json_t *symbols = json_object();
    for (size_t i = 0; i < given->count * IM_MAX_RANK; i++) {
        const char *symbol = given->ports[i / IM_MAX_RANK].symbols[i % IM_MAX_RANK];
        if (symbol) {
            json_object_set_new_nocheck(symbols, symbol, json_true());
        }
    }
    const char *name = NULL;
    const json_t *size = NULL;
    json_object_foreach (given->request->dims, name, size) {
        if (!json_object_get(symbols, name)) {
            im_buffer why = {0};
            im_buffer_printf(&why, "--dim: no input has a dimension \"%s\"", name);
            add_names(&why, symbols, name, "the model names none, so use --shape");
            note_unused(given, "--dim", name, &why);
        }
    }
    json_decref(symbols);
}

bool im_given_check_shape(const im_port *port, const im_shape *shape, const char *source,
                          im_error *err)
{
    bool fits = shape->rank == port->shape.rank;
    for (size_t i = 0; fits && i < shape->rank; i++) {
        fits = port->shape.dims[i] < 0 || port->shape.dims[i] == shape->dims[i];
    }
    if (fits || !port->has_shape) {
        return true;
    }
    im_buffer wanted = {0};
    im_buffer got = {0};
    im_port_print(&wanted, port);
    im_shape_print(&got, shape);
    if (port->shape.rank == 0) {
        im_error_write(err, "input \"%s\" is a scalar, but %s gives %s; use --input %s=VALUE",
                       port->name, source, got.data, port->name);
    } else {
        im_error_write(err, "input \"%s\" is %s, but %s gives %s; give %s", port->name, wanted.data,
                       source, got.data,
                       shape->rank == port->shape.rank ? "the fixed sizes as they are"
                                                       : "one size for each dimension");
    }
    im_buffer_free(&wanted);
    im_buffer_free(&got);
    return false;
}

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
    bool by_position = parse_position(name, &position) && position <= MAX_POSITION;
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
    if (port->dtype == IM_DTYPE_UNKNOWN && given->hints.graph) {
        return im_fail(err,
                       "input \"%s\" is a map, or of another type that is not made of tensors; "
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
    check_dims(given);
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

static void free_data(im_data *data)
{
    im_tensor_free(&data->tensor);
    free(data->source);
}

void im_given_free(im_given *given)
{
    for (size_t i = 0; i < given->count; i++) {
        free_data(&given->wishes[i].file);
    }
    for (size_t set = 0; set < given->set_count; set++) {
        for (size_t i = 0; i < given->count; i++) {
            free_data(&given->sets[set][i]);
        }
        free(given->sets[set]);
    }
    free(given->sets);
    free(given->wishes);
    free(given->ports);
    im_signature_free(&given->implied);
    json_decref(given->places);
    json_decref(given->unused);
}
