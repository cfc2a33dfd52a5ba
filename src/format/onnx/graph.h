/* An ONNX model's operators and the values between them, as one flat list.
 *
 * Names are resolved to pointers. The model's own functions are inlined, and the nodes of subgraphs
 * stand before the node that owns them, joined to it by implied Identity nodes. So whoever follows
 * a value needs to know nothing of scopes. */
#pragma once

#include "format/tensor/proto.h"

enum {
    IM_ONNX_MAX_NESTING = 32,
    IM_ONNX_MAX_PARTS = 4000000, /* nodes, attributes and values together */
    IM_ONNX_MAX_NUMBERS = 64,    /* no more of a constant or attribute is read */
};

typedef struct im_onnx_node im_onnx_node;

typedef struct im_onnx_use {
    const im_onnx_node *node;
    size_t position;
    const struct im_onnx_use *next;
} im_onnx_use;

typedef struct {
    im_dtype dtype;
    im_shape shape;
    const double *numbers; /* NULL unless it is small */
    size_t count;
    im_bytes raw;
} im_onnx_constant;

typedef struct {
    size_t id; /* its place in the graph's `values` */
    im_bytes name;
    im_bytes type; /* a TypeProto, where the model declares one */
    const im_onnx_constant *constant;
    const im_onnx_node *producer;
    const im_onnx_use *uses;
    size_t input_number; /* its place in the graph's `inputs`, counted from 1; or 0 */
    bool is_output;      /* of the model */
} im_onnx_value;

typedef struct {
    const char *name;
    im_bytes message;
    im_bytes text;
    const double *numbers;
    size_t count;
} im_onnx_attribute;

struct im_onnx_node {
    const char *op;
    const char *domain;     /* empty for ONNX's own */
    im_onnx_value **inputs; /* NULL where one is left out */
    size_t input_count;
    im_onnx_value **outputs;
    size_t output_count;
    im_onnx_attribute *attributes;
    size_t attribute_count;
    bool implied;
    const im_onnx_node *owner; /* the If, Loop or Scan in whose subgraph it stands */
    const char *branch;        /* the attribute of `owner` that holds that subgraph */
    im_bytes name;
    size_t id; /* its place in the graph's `nodes` */
};

typedef struct {
    im_onnx_node **nodes;
    size_t node_count;
    im_onnx_value **values;
    size_t value_count;
    im_onnx_value **inputs; /* those that have no default */
    size_t input_count;
    im_onnx_value **outputs;
    size_t output_count;
    im_onnx_value **defaults; /* inputs that are also initializers */
    size_t default_count;
    uint64_t parameter_count;
    json_t *opsets;    /* domain -> version */
    json_t *externals; /* a data file's location -> the least size that it must have */
    json_t *metadata;  /* key -> text, for the short entries */
    char *producer;
    void **blocks; /* all that the nodes and values point to, the model's bytes aside */
    size_t block_count;
} im_onnx_graph;

void im_onnx_graph_free(im_onnx_graph *graph);

/* NULL where the node has none. */
const im_onnx_value *im_onnx_input(const im_onnx_node *node, size_t position);
const im_onnx_value *im_onnx_output(const im_onnx_node *node, size_t position);
const im_onnx_attribute *im_onnx_attribute_named(const im_onnx_node *node, const char *name);
/* One number of an attribute. */
int64_t im_onnx_integer(const im_onnx_node *node, const char *name, size_t index, int64_t fallback);
bool im_onnx_text_is(const im_onnx_node *node, const char *name, const char *text);
/* One of an attribute's list of strings; `data` is NULL past its end. */
im_bytes im_onnx_string(const im_onnx_attribute *attribute, size_t index);
/* Of all of an attribute's numbers, however many. Zeros where the node has none. */
typedef struct {
    double count;
    double sum;
    double greatest;
} im_onnx_totals;
im_onnx_totals im_onnx_totals_of(const im_onnx_node *node, const char *name);
/* Whether the node's operator is among these names, which spaces separate. */
bool im_onnx_op_in(const im_onnx_node *node, const char *names);

/* What the model declares of a value. A sequence of maps, or a sparse tensor, has an
 * unknown dtype. Names are copied only when `named`. False when the rank is over the limit. */
bool im_onnx_declared(const im_onnx_value *value, bool named, im_port *port);
