#include "workload/model/coreml.h"

#include "format/coreml/defaults.h"

#include <string.h>

/* With a lone input, --input needs no name. */
static bool has_nameless(const json_t *values)
{
    bool found = false;
    for (size_t i = 0; i < json_array_size(values); i++) {
        found |= !strchr(json_string_value(json_array_get(values, i)), '=');
    }
    return found;
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    im_input_request *request = &feeding->request;
    if (!feeding->model->coreml || request->sets || has_nameless(request->values)) {
        return true;
    }
    json_t *values = request->values ? json_deep_copy(request->values) : json_array();
    size_t given = json_array_size(values) + json_object_size(feeding->shapes);
    bool ok = im_coreml_add_defaults(feeding->model->coreml, NULL, feeding->shapes, values, err);
    /* With no feed it can borrow another model's inputs, so that their outputs are compared. */
    if (json_array_size(values) + json_object_size(feeding->shapes) == given) {
        json_decref(values);
        return ok;
    }
    feeding->feed = &im_coreml_feed;
    request->values = feeding->state = values;
    return ok;
}

static void release(im_feeding *feeding)
{
    json_decref(feeding->state);
}

const im_feed im_coreml_feed = {.adopt = adopt, .release = release};
