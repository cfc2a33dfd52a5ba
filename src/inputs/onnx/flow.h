/* What the rule for an operator works with, as sizes are followed through a graph. */
#pragma once

#include "inputs/onnx/facts.h"

enum {
    IM_MAX_ITEMS = 32
};

/* One node's turn. Its rule fills in an output. */
typedef struct {
    im_study *study;
    const im_onnx_node *node;
    bool sure; /* the node is expected to run, so what it demands of sizes must hold */
    bool has_rank;
    size_t rank;
    im_size dims[IM_MAX_RANK];
    bool has_items;
    size_t item_count;
    im_size items[IM_MAX_ITEMS];
    bool counts;
    im_size top;
    im_cut cut;
    size_t output; /* 0, unless the rule sets `for_all` to be applied to the others in turn */
    bool for_all;
} im_flow;

/* A table of them ends with an empty row. */
typedef struct {
    const char *ops;
    void (*apply)(im_flow *flow);
} im_flow_rule;

/* Of the node's input; an empty fact if it has none. */
const im_fact *im_flow_input(const im_flow *flow, size_t position);
im_size im_flow_dim(const im_flow *flow, size_t position, int64_t axis);
/* A list of whole numbers from an attribute, or else from an input. With neither it is empty;
 * false when it is there but unknown. */
bool im_flow_numbers(const im_flow *flow, const char *attribute, size_t position,
                     int64_t numbers[IM_MAX_ITEMS], size_t *count);
/* One entry of such a list, which need not be a number. */
im_size im_flow_item(const im_flow *flow, const char *attribute, size_t position, size_t index);
/* Counts a negative axis from the end. False when it is out of range. */
bool im_flow_axis(int64_t axis, size_t rank, size_t *position);

void im_flow_add_dim(im_flow *flow, im_size size);
void im_flow_add_item(im_flow *flow, im_size size);
/* Gives the output the input's dimensions. False when those are unknown. */
bool im_flow_copy_dims(im_flow *flow, size_t position);
/* Gives it the first input's rank, and sizes of which only the origin is known. */
void im_flow_blur(im_flow *flow);
void im_flow_copy_items(im_flow *flow, size_t position);
/* Merges dimensions into the output's, aligned at the end. */
void im_flow_broadcast(im_flow *flow, const im_size *dims, size_t rank);

void im_flow_equate(im_flow *flow, im_size x, im_size y);
void im_flow_limit(im_flow *flow, im_size size, im_size most);
/* The node takes the first `used` places of an axis of this size, and cannot do without `needed`.
 */
void im_flow_reach(im_flow *flow, im_size size, int64_t needed, int64_t used);
/* The second operand lists places on this axis of the first. */
void im_flow_pick(im_flow *flow, size_t axis);
/* Says what the axis that the size came from counts. */
void im_flow_mark(im_flow *flow, im_size size, im_axis_kind kind);
