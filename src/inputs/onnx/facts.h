/* What is known of each value of an ONNX graph, which a study keeps as its notes. */
#pragma once

#include "format/onnx/graph.h"
#include "inputs/study.h"

/* How a value was taken out of its node's first operand, by constants. */
typedef struct {
    int64_t axis;  /* of the operand, counted back from -1; 0 if it was not */
    int64_t first; /* of a stretch, or -1 if the second operand lists the places */
} im_cut;

typedef struct {
    im_size *dims; /* NULL while the rank is unknown */
    size_t rank;
    im_size *items; /* the elements of a short list of sizes, or NULL */
    size_t item_count;
    im_size top; /* for values that count up from a Range, its limit */
    bool counts;
    im_cut cut;
} im_fact;

/* An empty fact for no value. */
const im_fact *im_fact_of(const im_study *study, const im_onnx_value *value);
/* Unknown where the value or the axis is. A negative axis counts from the end. */
im_size im_fact_dim(const im_study *study, const im_onnx_value *value, int64_t axis);

/* The output of the model that hands the value back, at most rearranged; or NULL. */
const im_onnx_value *im_returned_as(const im_onnx_value *value);

void im_facts_free(im_study *study);
