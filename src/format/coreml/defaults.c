#include "format/coreml/defaults.h"

#include "base/str.h"

#include <string.h>

/* A description says neither what is typical nor how large a table is. */
static const double USUAL_IDS[] = {0, 177};
static const char REASON[] = "the default for Core ML";
enum {
    USUAL_SIZE = 147
};

static json_int_t bound(const json_t *range, size_t which)
{
    return json_integer_value(json_array_get(range, which));
}

static size_t place_among(const json_t *enumerated, const json_t *shape)
{
    size_t i = 0;
    while (i < json_array_size(enumerated) && !json_equal(json_array_get(enumerated, i), shape)) {
        i++;
    }
    return i;
}

static bool takes(const json_t *input, const json_t *shape)
{
    const json_t *enumerated = json_object_get(input, "enumerated");
    const json_t *ranges = json_object_get(input, "ranges");
    bool fits = ranges
                  ? json_array_size(ranges) == json_array_size(shape)
                  : !enumerated || place_among(enumerated, shape) < json_array_size(enumerated);
    for (size_t axis = 0; fits && axis < json_array_size(ranges); axis++) {
        const json_t *range = json_array_get(ranges, axis);
        json_int_t size = json_integer_value(json_array_get(shape, axis));
        fits = size >= bound(range, 0) && (bound(range, 1) < 0 || size <= bound(range, 1));
    }
    return fits;
}

static const im_tensor *supplied_for(const im_model_file *file, const im_input_request *request,
                                     size_t input)
{
    const char *name = file->signature.inputs[input].name;
    return request->supplied_count ? im_tensors_find(request->supplied, name) : NULL;
}

/* Inputs that are flexible alike, such as ids and their mask, must change together. So the sizes
 * that were given are noted under the range, or the number of shapes, that they were taken from. */
static char *likeness(const json_t *range, const json_t *enumerated)
{
    return range ? json_dumps(range, JSON_COMPACT)
                 : im_str_format("%zu", json_array_size(enumerated));
}

static void note_choices(const json_t *input, const json_t *shape, json_t *chosen)
{
    const json_t *enumerated = json_object_get(input, "enumerated");
    const json_t *ranges = json_object_get(input, "ranges");
    for (size_t axis = 0; axis < (enumerated ? 1 : json_array_size(ranges)); axis++) {
        char *key = likeness(json_array_get(ranges, axis), enumerated);
        im_json_set_int(chosen, key,
                        ranges ? json_integer_value(json_array_get(shape, axis))
                               : (int64_t)place_among(enumerated, shape));
        free(key);
    }
}

static int64_t choice_like(const json_t *chosen, const json_t *range, const json_t *enumerated,
                           int64_t usual)
{
    char *key = likeness(range, enumerated);
    int64_t choice = im_json_int(chosen, key, usual);
    free(key);
    return choice;
}

/* NULL if the shape is fixed. */
static json_t *usual_shape(const json_t *input, const json_t *chosen)
{
    const json_t *enumerated = json_object_get(input, "enumerated");
    const json_t *ranges = json_object_get(input, "ranges");
    if (!ranges) {
        return json_deep_copy(
            json_array_get(enumerated, (size_t)choice_like(chosen, NULL, enumerated, 0)));
    }
    json_t *shape = json_array();
    for (size_t axis = 0; axis < json_array_size(ranges); axis++) {
        const json_t *range = json_array_get(ranges, axis);
        json_int_t size = choice_like(chosen, range, NULL, USUAL_SIZE);
        size = IM_MAX(size, bound(range, 0));
        json_array_append_new(
            shape, json_integer(bound(range, 1) < 0 ? size : IM_MIN(size, bound(range, 1))));
    }
    return shape;
}

static bool refuse(const json_t *input, const json_t *shape, im_error *err)
{
    im_buffer allowed = {0};
    char *given = json_dumps(shape, JSON_COMPACT);
    im_coreml_print_flexibility(&allowed, input);
    im_error_write(err, "input \"%s\" must be %s, and %s is not; give such a shape",
                   im_json_text(input, "name", ""), im_buffer_text(&allowed), given);
    im_buffer_free(&allowed);
    free(given);
    return false;
}

static void complete(const im_model_file *file, size_t input, json_t *shape,
                     im_input_request *request)
{
    const im_port *port = &file->signature.inputs[input];
    if (shape && !im_request_sizes(request, &file->signature, input)) {
        im_request_add(request, (im_request_part){IM_PART_SHAPE, port->name, REASON,
                                                  .shape = im_shape_from_json(shape)});
    }
    /* Masks and lengths are better left to their names. */
    if (port->dtype == IM_INT32 && !im_request_elements(request, &file->signature, input)
        && !strcasestr(port->name, "mask") && !strcasestr(port->name, "len")) {
        im_request_add(request, (im_request_part){IM_PART_RANGE, port->name, REASON,
                                                  .numbers = USUAL_IDS, .count = 2});
    }
    json_decref(shape);
}

bool im_coreml_hint(const im_model_file *file, im_input_request *request, im_error *err)
{
    const json_t *inputs = json_object_get(file->content, "inputs");
    json_t *chosen = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < file->signature.input_count; i++) {
        const json_t *input = json_array_get(inputs, i);
        const im_tensor *tensor = supplied_for(file, request, i);
        const im_request_part *asked = im_request_shape(request, &file->signature, i);
        json_t *shape =
            tensor || asked ? im_shape_to_json(tensor ? &tensor->shape : &asked->shape) : NULL;
        ok = !shape || takes(input, shape) || refuse(input, shape, err);
        if (ok && shape) {
            note_choices(input, shape, chosen);
        }
        json_decref(shape);
    }
    for (size_t i = 0; ok && i < file->signature.input_count; i++) {
        if (!supplied_for(file, request, i)) {
            complete(file, i, usual_shape(json_array_get(inputs, i), chosen), request);
        }
    }
    json_decref(chosen);
    return ok;
}
