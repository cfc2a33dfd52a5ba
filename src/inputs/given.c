#include "inputs/given.h"

#include "base/str.h"

#include <string.h>

enum {
    LISTED_NAMES = 8
};

bool im_given_parse_position(const char *name, size_t *position)
{
    *position = strtoul(name, NULL, 10);
    return *name && name[strspn(name, "0123456789")] == '\0';
}

bool im_given_find(const im_given *given, const char *name, size_t *input)
{
    int64_t place = im_json_int(given->places, name, -1);
    *input = (size_t)place;
    return place >= 0 || (im_given_parse_position(name, input) && *input < given->count);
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

void im_given_check_dims(im_given *given)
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

static void free_data(im_data *data)
{
    im_tensor_free(&data->tensor);
    free(data->source);
}

void im_given_drop_set(im_given *given)
{
    im_data *set = given->sets[--given->set_count];
    for (size_t i = 0; i < given->count; i++) {
        free_data(&set[i]);
    }
    free(set);
}

void im_given_free(im_given *given)
{
    for (size_t i = 0; i < given->count; i++) {
        free_data(&given->wishes[i].file);
    }
    while (given->set_count) {
        im_given_drop_set(given);
    }
    free(given->sets);
    free(given->wishes);
    free(given->ports);
    im_signature_free(&given->implied);
    json_decref(given->places);
    json_decref(given->unused);
}
