/* The metadata.json of a compiled bundle, in which numbers and lists are all written as text. */
#include "format/coreml/forms.h"

#include "base/str.h"

#include <string.h>
#include <strings.h>

static const char *element_type(const char *name)
{
    for (im_dtype dtype = IM_FLOAT32; dtype < IM_DTYPE_COUNT; dtype++) {
        if (strcasecmp(name, im_dtype_name(dtype)) == 0) {
            return im_dtype_name(dtype);
        }
    }
    return im_str_equal(name, "Double") ? "float64" : "";
}

/* What does not parse is kept as null, which the check then refuses. */
static void copy_list(const json_t *entry, const char *key, json_t *feature, const char *new_key)
{
    const char *text = im_json_text(entry, key, "[]");
    json_t *list = json_loads(text, 0, NULL);
    if (!list || json_array_size(list)) {
        json_object_set(feature, new_key, list ? list : json_null());
    }
    json_decref(list);
}

static json_int_t number_in(const json_t *entry, const char *key)
{
    return strtoll(im_json_text(entry, key, "0"), NULL, 10);
}

static void read_image(const json_t *entry, json_t *feature)
{
    const char *colours = im_json_text(entry, "colorspace", "");
    bool grey = im_str_starts(colours, "Gray");
    bool real = grey && strstr(colours, "16");
    json_object_update_new(feature,
                           json_pack("{ss ss s[IIi]}", "dtype", real ? "float32" : "uint8", "image",
                                     real   ? "F"
                                     : grey ? "L"
                                            : "RGB",
                                     "shape", number_in(entry, "height"), number_in(entry, "width"),
                                     grey ? 1 : 3));
}

static json_t *read_feature(const json_t *entry)
{
    const char *type = im_json_text(entry, "type", "");
    json_t *feature = json_pack("{ss sb}", "name", im_json_text(entry, "name", ""), "optional",
                                number_in(entry, "isOptional") != 0);
    if (im_str_equal(type, "MultiArray")) {
        im_json_set_text(feature, "dtype", element_type(im_json_text(entry, "dataType", "")));
        copy_list(entry, "shape", feature, "shape");
        copy_list(entry, "enumeratedShapes", feature, "enumerated");
        copy_list(entry, "shapeRange", feature, "ranges");
    } else if (im_str_equal(type, "Image")) {
        read_image(entry, feature);
    } else if (*element_type(type)) {
        json_object_update_new(feature,
                               json_pack("{ss s[]}", "dtype", element_type(type), "shape"));
    }
    return feature;
}

static void read_features(const json_t *entries, json_t *features)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_array_append_new(features, read_feature(json_array_get(entries, i)));
    }
}

bool im_coreml_read_metadata(const json_t *metadata, json_t *description, im_error *err)
{
    const json_t *model = json_is_array(metadata) ? json_array_get(metadata, 0) : metadata;
    const json_t *functions = json_object_get(model, "functions");
    const char *wanted = im_json_text(model, "defaultFunctionName", NULL);
    for (size_t i = 0; i < json_array_size(functions); i++) {
        if (im_str_equal(im_json_text(json_array_get(functions, i), "name", NULL), wanted)) {
            model = json_array_get(functions, i);
        }
    }
    read_features(json_object_get(model, "inputSchema"),
                  im_json_child_array(description, "inputs"));
    read_features(json_object_get(model, "outputSchema"),
                  im_json_child_array(description, "outputs"));
    json_object_set_new(description, "stateful",
                        json_boolean(json_array_size(json_object_get(model, "stateSchema"))));
    return json_is_array(json_object_get(model, "inputSchema"))
        || im_fail(err, "has no inputSchema; compile the model again");
}
