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
    json_object_foreach ((json_t *)given->request->dims, name, size) {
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

static bool read_shape(im_given *given, size_t input, const json_t *sizes, im_error *err)
{
    im_wish *wish = &given->wishes[input];
    if (json_array_size(sizes) > IM_MAX_RANK) {
        return im_fail(err, "--shape: the limit is %d dimensions", IM_MAX_RANK);
    }
    wish->has_shape = true;
    wish->shape.rank = json_array_size(sizes);
    for (size_t i = 0; i < wish->shape.rank; i++) {
        wish->shape.dims[i] = json_integer_value(json_array_get(sizes, i));
    }
    return im_given_check_shape(&given->ports[input], &wish->shape, "--shape", err);
}

static bool read_shapes(im_given *given, im_error *err)
{
    const char *name = NULL;
    const json_t *sizes = NULL;
    json_object_foreach ((json_t *)given->request->shapes, name, sizes) {
        size_t input = 0;
        if (!im_given_find(given, name, &input)) {
            im_given_pass_over(given, "--shape", name);
        } else if (!read_shape(given, input, sizes, err)) {
            return false;
        }
    }
    return true;
}

static bool names_file(const char *text)
{
    return im_str_ends(text, ".npy") || im_str_ends(text, ".npz") || im_str_ends(text, ".pb");
}

static bool read_value(im_given *given, size_t input, const char *text, im_error *err)
{
    im_port *port = &given->ports[input];
    im_wish *wish = &given->wishes[input];
    if (wish->has_fill || wish->file.source) {
        return im_fail(err, "--input gives \"%s\" twice; for several sets use --inputs",
                       port->name);
    }
    if (names_file(text)) {
        return im_given_load_file(given, input, text, &wish->file, err);
    }
    if (port->dtype == IM_DTYPE_UNKNOWN) {
        const char *dots = strstr(text, "..");
        bool whole = dots && strchr(text, '.') == dots && strrchr(text, '.') == dots + 1;
        port->dtype = whole                                                   ? IM_INT64
                    : im_str_ends(text, "true") || im_str_ends(text, "false") ? IM_BOOL
                                                                              : IM_FLOAT32;
    }
    wish->has_fill = true;
    if (im_fill_parse(text, port->dtype, &wish->fill, err)) {
        return true;
    }
    if (im_file_exists(text)) {
        im_error_write(err, "%s is not a .npy, .npz or .pb file; save the tensor with numpy.save",
                       text);
    }
    return im_error_context(err, "--input %s", port->name);
}

/* Names may hold "=", and so may values; the longest name that the model has wins. */
static bool read_assignment(im_given *given, const char *text, im_error *err)
{
    char *name = im_str_copy(text);
    char *sign = strrchr(name, '=');
    size_t input = 0;
    for (; sign; sign = strrchr(name, '=')) {
        *sign = '\0';
        if (im_given_find(given, name, &input)) {
            break;
        }
    }
    bool ok = true;
    if (sign) {
        ok = read_value(given, input, text + (sign - name) + 1, err);
    } else if (strchr(text, '=')) {
        im_given_pass_over(given, "--input", name);
    } else if (given->count == 1) {
        ok = read_value(given, 0, text, err);
    } else {
        ok = im_fail(err, "--input %s does not say which input; write NAME=%s", text, text);
    }
    free(name);
    return ok;
}

static void imply_port(im_signature *signature, const char *name, size_t length)
{
    char *copy = im_str_copy_n(name, length);
    size_t position = 0;
    bool by_position = parse_position(copy, &position) && position <= MAX_POSITION;
    bool listed = by_position;
    while (by_position && signature->input_count <= position) {
        size_t next = signature->input_count;
        IM_PUSH(signature->inputs, signature->input_count)->name = im_str_format("%zu", next);
    }
    for (size_t i = 0; i < signature->input_count; i++) {
        listed = listed || im_str_equal(signature->inputs[i].name, copy);
    }
    if (!listed) {
        IM_PUSH(signature->inputs, signature->input_count)->name = im_str_copy(copy);
    }
    free(copy);
}

/* Positions come first, since a call passes them before any name. */
static bool imply_signature(im_given *given, im_error *err)
{
    const char *name = NULL;
    const json_t *item = NULL;
    size_t i = 0;
    for (int named = 0; named < 2; named++) {
        json_object_foreach ((json_t *)given->request->shapes, name, item) {
            if (named || (*name >= '0' && *name <= '9')) {
                imply_port(&given->implied, name, strlen(name));
            }
        }
        json_array_foreach (given->request->values, i, item) {
            name = json_string_value(item);
            if (strchr(name, '=') && (named || (*name >= '0' && *name <= '9'))) {
                imply_port(&given->implied, name, strcspn(name, "="));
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
    bool ok = read_shapes(given, err);
    for (size_t i = 0; ok && i < json_array_size(request->values); i++) {
        ok = read_assignment(given, json_string_value(json_array_get(request->values, i)), err);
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
