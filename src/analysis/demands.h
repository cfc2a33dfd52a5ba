/* What the gate's options ask of a result. */
#pragma once

#include "result/metric.h"
#include "spec/spec.h"

typedef enum {
    IM_AT_MOST,
    IM_AT_LEAST,
    IM_NO_WORSE, /* than the reference, by more than a share */
} im_demand_kind;

typedef struct {
    im_demand_kind kind;
    const im_metric *metric;
    double bound; /* in the metric's unit, or that share */
} im_demand;

enum {
    IM_MOST_DEMANDS = 32
};

/* Zero demands nothing. */
typedef struct {
    double most_ratio; /* of a case's time over its reference's */
    bool same_outputs;
    im_demand demands[IM_MOST_DEMANDS];
    size_t demand_count;
} im_gate;

extern const im_option_set im_gate_options;

/* The options may name any metric of im_metric_at(declared, ...), which must outlive the gate. */
bool im_gate_from_spec(const im_spec *spec, const im_metric *const *declared, im_gate *gate,
                       im_error *err);
bool im_gate_is_set(const im_gate *gate);
/* An option of the gate that needs a baseline, without its dashes; NULL if there is none. */
const char *im_gate_relative_option(const im_gate *gate);
