/* Finds an input's role by following its values to the nodes that make something of them. */
#pragma once

#include "inputs/onnx/facts.h"

/* The elements at one index of an axis, which is counted back from -1. Axis 0 means all of them. */
typedef struct {
    int64_t axis;
    int64_t index;
} im_place;

typedef struct {
    im_clue clue;
    int64_t cut_axis; /* the first of the input's that a node cuts by constants, or 0 */
    int64_t run;      /* how many indices from the place on go the same way */
    bool taken;       /* some cut holds the place */
} im_traced;

/* Which trace last reached each value. Start it as zeros, with a place for each value's id. */
typedef struct {
    size_t *marks;
    size_t count;
} im_visits;

im_traced im_trace(const im_study *study, size_t input, im_place place, im_visits *visits);
