/* What is known of each value of an ONNX graph, which a study keeps as its notes. */
#pragma once

#include "format/onnx/graph.h"
#include "inputs/study.h"

typedef struct {
    im_size *dims; /* NULL while the rank is unknown */
    size_t rank;
    im_size *items; /* the elements of a short list of sizes, or NULL */
    size_t item_count;
    im_size top; /* for values that count up from a Range, its limit */
    bool counts;
} im_fact;

/* An empty fact for no value. */
const im_fact *im_fact_of(const im_study *study, const im_onnx_value *value);
/* Unknown where the value or the axis is. A negative axis counts from the end. */
im_size im_fact_dim(const im_study *study, const im_onnx_value *value, int64_t axis);

void im_facts_free(im_study *study);
