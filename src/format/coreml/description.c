#include "format/coreml/description.h"

enum {
    MOST_SHAPES_SHOWN = 8
};

static bool are_sizes(const json_t *list, size_t count, json_int_t least)
{
    bool are = json_is_array(list) && json_array_size(list) == count && count <= IM_MAX_RANK;
    for (size_t i = 0; are && i < count; i++) {
        const json_t *size = json_array_get(list, i);
        are = json_is_integer(size) && json_integer_value(size) >= least;
    }
    return are;
}

static bool is_sound(const json_t *feature)
{
    const json_t *shape = json_object_get(feature, "shape");
    const json_t *enumerated = json_object_get(feature, "enumerated");
    const json_t *ranges = json_object_get(feature, "ranges");
    bool sound = *im_json_text(feature, "name", "")
              && (!shape || are_sizes(shape, json_array_size(shape), -1))
              && (!enumerated || json_array_size(enumerated))
              && (!ranges || (json_array_size(ranges) && json_array_size(ranges) <= IM_MAX_RANK));
    for (size_t i = 0; sound && i < json_array_size(enumerated); i++) {
        const json_t *one = json_array_get(enumerated, i);
        sound = are_sizes(one, json_array_size(one), 0);
    }
    for (size_t i = 0; sound && i < json_array_size(ranges); i++) {
        sound = are_sizes(json_array_get(ranges, i), 2, -1);
    }
    return sound;
}

bool im_coreml_check(const json_t *description, im_error *err)
{
    static const char *const sides[] = {"inputs", "outputs"};
    for (size_t side = 0; side < IM_COUNT(sides); side++) {
        const json_t *features = json_object_get(description, sides[side]);
        for (size_t i = 0; i < json_array_size(features); i++) {
            if (!is_sound(json_array_get(features, i))) {
                return im_fail(err,
                               "the name or shape of \"%s\" among its %s cannot be read; convert "
                               "the model again",
                               im_json_text(json_array_get(features, i), "name", ""), sides[side]);
            }
        }
    }
    return json_array_size(json_object_get(description, "outputs"))
        || im_fail(err, "describes no Core ML model; convert the model again");
}

/* The sizes that every allowed shape shares, and null for the others. */
static json_t *common_shape(const json_t *feature)
{
    const json_t *enumerated = json_object_get(feature, "enumerated");
    const json_t *ranges = json_object_get(feature, "ranges");
    if (!enumerated && !ranges) {
        return json_deep_copy(json_object_get(feature, "shape"));
    }
    json_t *shape = enumerated ? json_deep_copy(json_array_get(enumerated, 0)) : json_array();
    for (size_t i = 1; i < json_array_size(enumerated); i++) {
        const json_t *other = json_array_get(enumerated, i);
        if (json_array_size(other) != json_array_size(shape)) {
            json_decref(shape);
            return NULL;
        }
        for (size_t axis = 0; axis < json_array_size(shape); axis++) {
            if (!json_equal(json_array_get(shape, axis), json_array_get(other, axis))) {
                json_array_set_new(shape, axis, json_null());
            }
        }
    }
    for (size_t axis = 0; !enumerated && axis < json_array_size(ranges); axis++) {
        json_t *least = json_array_get(json_array_get(ranges, axis), 0);
        bool fixed = json_equal(least, json_array_get(json_array_get(ranges, axis), 1));
        json_array_append(shape, fixed ? least : json_null());
    }
    return shape;
}

static json_t *ports_of(const json_t *features)
{
    json_t *ports = json_array();
    for (size_t i = 0; i < json_array_size(features); i++) {
        json_t *port = json_copy(json_array_get(features, i));
        json_t *shape = common_shape(port);
        json_object_set_new(port, "shape", shape ? shape : json_null());
        json_array_append_new(ports, port);
    }
    return ports;
}

bool im_coreml_signature(const json_t *description, im_signature *signature, im_error *err)
{
    json_t *json = json_pack("{so so}", "inputs", ports_of(json_object_get(description, "inputs")),
                             "outputs", ports_of(json_object_get(description, "outputs")));
    bool ok = im_signature_from_json(json, signature, err);
    json_decref(json);
    return ok;
}

static void print_range(im_buffer *out, const json_t *range)
{
    long long least = json_integer_value(json_array_get(range, 0));
    long long most = json_integer_value(json_array_get(range, 1));
    im_buffer_printf(out, "%lld%s", least, least == most ? "" : "..");
    if (most > least) {
        im_buffer_printf(out, "%lld", most);
    }
}

void im_coreml_print_flexibility(im_buffer *out, const json_t *feature)
{
    const json_t *enumerated = json_object_get(feature, "enumerated");
    const json_t *ranges = json_object_get(feature, "ranges");
    size_t count = json_array_size(enumerated);
    for (size_t i = 0; i < IM_MIN(count, MOST_SHAPES_SHOWN); i++) {
        char *shape = json_dumps(json_array_get(enumerated, i), JSON_COMPACT);
        im_buffer_printf(out, "%s %s", i ? "" : "one of", shape);
        free(shape);
    }
    if (count > MOST_SHAPES_SHOWN) {
        im_buffer_printf(out, " and %zu more", count - MOST_SHAPES_SHOWN);
    }
    for (size_t axis = 0; axis < json_array_size(ranges); axis++) {
        im_buffer_puts(out, axis ? "," : "within [");
        print_range(out, json_array_get(ranges, axis));
    }
    im_buffer_puts(out, ranges ? "]" : "");
}
