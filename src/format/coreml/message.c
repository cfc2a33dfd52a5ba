/* The description within a Model message, by the numbers of Model.proto and FeatureTypes.proto. */
#include "format/coreml/forms.h"

#include "base/str.h"
#include "format/protobuf/wire.h"

#include <string.h>

enum {
    MODEL_DESCRIPTION = 2,
    DESCRIPTION_FUNCTIONS = 20,
    DESCRIPTION_DEFAULT_FUNCTION = 21,
    FUNCTION_NAME = 1,
    FEATURE_NAME = 1,
    FEATURE_TYPE = 3,
    TYPE_INT64 = 1,
    TYPE_DOUBLE = 2,
    TYPE_STRING = 3,
    TYPE_IMAGE = 4,
    TYPE_ARRAY = 5,
    TYPE_IS_OPTIONAL = 1000,
    ARRAY_SHAPE = 1,
    ARRAY_DATA_TYPE = 2,
    ARRAY_ENUMERATED = 21,
    ARRAY_RANGES = 31,
    LIST_ITEMS = 1,
    RANGE_LEAST = 1,
    RANGE_MOST = 2,
    IMAGE_WIDTH = 1,
    IMAGE_HEIGHT = 2,
    IMAGE_COLOURS = 3,
    COLOURS_GREY = 10,
    COLOURS_GREY_FLOAT = 40,
};

/* A model and one of its functions list the same things under different numbers. */
typedef struct {
    uint32_t inputs;
    uint32_t outputs;
    uint32_t states;
} numbering;

static const char *element_type(uint64_t code)
{
    static const struct {
        uint64_t code;
        const char *name;
    } types[] = {{0x10010, "float16"},
                 {0x10020, "float32"},
                 {0x10040, "float64"},
                 {0x20008, "int8"},
                 {0x20020, "int32"}};
    for (size_t i = 0; i < IM_COUNT(types); i++) {
        if (types[i].code == code) {
            return types[i].name;
        }
    }
    return "";
}

static json_t *read_sizes(im_bytes message)
{
    json_t *sizes = json_array();
    im_wire_list list = im_wire_list_of(message, ARRAY_SHAPE, IM_WIRE_VARINT);
    for (uint64_t size = 0; im_wire_list_next(&list, &size);) {
        json_array_append_new(sizes, json_integer((json_int_t)size));
    }
    return sizes;
}

static json_int_t integer_in(im_bytes message, uint32_t number)
{
    return (json_int_t)im_wire_find(message, number).integer;
}

static void read_array(im_bytes array, json_t *feature)
{
    im_field item = {0};
    json_t *shape = read_sizes(array);
    im_json_set_text(feature, "dtype", element_type(im_wire_find(array, ARRAY_DATA_TYPE).integer));
    if (json_array_size(shape)) {
        json_object_set(feature, "shape", shape);
    }
    json_decref(shape);
    for (im_wire list = {.rest = im_wire_find(array, ARRAY_ENUMERATED).bytes};
         im_wire_seek(&list, LIST_ITEMS, &item);) {
        json_array_append_new(im_json_child_array(feature, "enumerated"), read_sizes(item.bytes));
    }
    for (im_wire list = {.rest = im_wire_find(array, ARRAY_RANGES).bytes};
         im_wire_seek(&list, LIST_ITEMS, &item);) {
        json_array_append_new(im_json_child_array(feature, "ranges"),
                              json_pack("[II]", integer_in(item.bytes, RANGE_LEAST),
                                        IM_MAX(integer_in(item.bytes, RANGE_MOST), -1)));
    }
}

static void read_image(im_bytes image, json_t *feature)
{
    json_int_t colours = integer_in(image, IMAGE_COLOURS);
    bool grey = colours == COLOURS_GREY || colours == COLOURS_GREY_FLOAT;
    json_object_update_new(feature,
                           json_pack("{ss ss s[IIi]}", "dtype",
                                     colours == COLOURS_GREY_FLOAT ? "float32" : "uint8", "image",
                                     colours == COLOURS_GREY_FLOAT ? "F"
                                     : grey                        ? "L"
                                                                   : "RGB",
                                     "shape", integer_in(image, IMAGE_HEIGHT),
                                     integer_in(image, IMAGE_WIDTH), grey ? 1 : 3));
}

static json_t *read_feature(im_bytes message)
{
    static const char *const scalars[] = {
        [TYPE_INT64] = "int64", [TYPE_DOUBLE] = "float64", [TYPE_STRING] = "string"};
    im_bytes name = im_wire_find(message, FEATURE_NAME).bytes;
    char *text = im_str_copy_n(name.size ? (const char *)name.data : "", name.size);
    json_t *feature = json_pack("{so}", "name", im_json_from_text(text));
    free(text);
    im_field field = {0};
    for (im_wire type = {.rest = im_wire_find(message, FEATURE_TYPE).bytes};
         im_wire_next(&type, &field);) {
        if (field.number == TYPE_ARRAY) {
            read_array(field.bytes, feature);
        } else if (field.number == TYPE_IMAGE) {
            read_image(field.bytes, feature);
        } else if (field.number == TYPE_IS_OPTIONAL) {
            json_object_set_new(feature, "optional", json_boolean(field.integer));
        } else if (field.number < IM_COUNT(scalars)) {
            json_object_update_new(feature,
                                   json_pack("{ss? s[]}", "dtype", scalars[field.number], "shape"));
        }
    }
    return feature;
}

static bool read_features(im_bytes message, numbering numbers, json_t *description)
{
    im_wire wire = {.rest = message};
    for (im_field field = {0}; im_wire_next(&wire, &field);) {
        if (field.number == numbers.inputs || field.number == numbers.outputs) {
            const char *side = field.number == numbers.inputs ? "inputs" : "outputs";
            json_array_append_new(im_json_child_array(description, side),
                                  read_feature(field.bytes));
        } else if (field.number == numbers.states) {
            json_object_set_new(description, "stateful", json_true());
        }
    }
    return !wire.broken;
}

static im_field default_function(im_bytes described)
{
    im_bytes wanted = im_wire_find(described, DESCRIPTION_DEFAULT_FUNCTION).bytes;
    im_wire wire = {.rest = described};
    for (im_field field = {0}; wanted.size && im_wire_seek(&wire, DESCRIPTION_FUNCTIONS, &field);) {
        im_bytes name = im_wire_find(field.bytes, FUNCTION_NAME).bytes;
        if (name.size == wanted.size && memcmp(name.data, wanted.data, name.size) == 0) {
            return field;
        }
    }
    return (im_field){0};
}

bool im_coreml_read_message(im_bytes model, json_t *description, im_error *err)
{
    im_wire wire = {.rest = model};
    im_bytes described = {0};
    for (im_field field = {0}; im_wire_next(&wire, &field);) {
        described = field.number == MODEL_DESCRIPTION ? field.bytes : described;
    }
    im_field function = default_function(described);
    bool whole = function.number ? read_features(function.bytes, (numbering){2, 3, 6}, description)
                                 : read_features(described, (numbering){1, 10, 13}, description);
    return (whole && !wire.broken)
        || im_fail(err, "is cut short, or is no Core ML model; copy or convert it again");
}
