/* How far two models' outputs are from each other. */
#pragma once

#include "format/tensor/tensor.h"

/* Running totals; zero is the start. */
typedef struct {
    double max_abs;
    double products;
    double squares;
    double reference_squares;
    size_t elements; /* the finite numbers and the strings that were compared */
    size_t beyond_tolerance;
    char mismatch[256]; /* why they cannot be compared element by element; empty if they can */
} im_difference;

/* Pairs outputs by name where both sides use the same ones, else by shape and position; channels
 * may be first in one and last in the other. More outputs than the reference has are passed over,
 * and fewer are a mismatch. An element is within tolerance when
 * |value - reference| <= atol + rtol * |reference|, or both are the same infinity or NaN. Integers
 * may be ids, so rtol does not apply to them. */
void im_difference_add(im_difference *difference, const im_tensors *outputs,
                       const im_tensors *reference, double atol, double rtol);
double im_difference_cosine(const im_difference *difference);

/* The first output that holds a NaN or an infinity, or NULL. */
const im_tensor *im_tensors_first_nonfinite(const im_tensors *tensors);
