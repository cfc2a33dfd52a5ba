/* What a model declares about the values it takes and gives, whichever runtime it is for. */
#pragma once

#include "base/json.h"
#include "format/tensor/tensor.h"

typedef struct {
    char *name;
    im_value_kind kind; /* the type and shape are a sequence's items', or a map's values' */
    im_dtype key_dtype; /* of a map */
    bool optional;
    im_dtype dtype;
    bool has_shape;             /* false when even the rank is unknown */
    im_shape shape;             /* -1 where a dimension is free */
    char *symbols[IM_MAX_RANK]; /* the names of free dimensions, or NULL */
} im_port;

/* Inputs that have a default in the model are not listed. */
typedef struct {
    im_port *inputs;
    size_t input_count;
    im_port *outputs;
    size_t output_count;
} im_signature;

/* NULL if none has the name. */
im_port *im_ports_find(im_port *ports, size_t count, const char *name);
/* As in int64[batch,sequence]. */
void im_port_print(im_buffer *out, const im_port *port);

/* {"inputs": [PORT...], "outputs": [PORT...]}, where a port is {"name", "dtype", "shape"} with
 * "sequence" and "optional" when true, and a map's type of "keys". A dimension is a number, a name
 * or null; so is no shape. */
json_t *im_signature_to_json(const im_signature *signature);
bool im_signature_from_json(const json_t *json, im_signature *signature, im_error *err);
void im_signature_free(im_signature *signature);

/* An object of name -> position, for looking many up. The caller frees it. */
json_t *im_tensors_index(const im_tensors *tensors);
/* An array of sizes. Those past IM_MAX_RANK are dropped. */
im_shape im_shape_from_json(const json_t *sizes);
json_t *im_shape_to_json(const im_shape *shape);
