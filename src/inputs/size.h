/* Sizes as formulas of the inputs' free axes, which can be followed through a graph and solved. */
#pragma once

#include "format/tensor/tensor.h"

/* One axis of one input, counted from 1 so that 0 is none. */
typedef uint32_t im_axis_id;

#define IM_AXIS_ID(input, position) ((im_axis_id)((input) * IM_MAX_RANK + (position) + 1))
#define IM_AXIS_INPUT(id) ((size_t)((id) - 1) / IM_MAX_RANK)
#define IM_AXIS_POSITION(id) ((size_t)((id) - 1) % IM_MAX_RANK)

/* floor((scale * a + b + offset) / divisor). While `divisor` is 0 the size is unknown, though `a`
 * may still say which axis it came from. */
typedef struct {
    im_axis_id a;
    im_axis_id b;
    int64_t scale;
    int64_t offset;
    int64_t divisor;
} im_size;

/* Numbers beyond this, such as a Slice's way to say "the end", are held as this. */
#define IM_SIZE_HUGE ((int64_t)1 << 30)

im_size im_size_of(double number);
im_size im_size_of_axis(im_axis_id axis);
im_size im_size_vague(im_size origin);

bool im_size_is_number(im_size size);
bool im_size_is(im_size size, int64_t number);
/* The axis, if the size is that and no more; else 0. */
im_axis_id im_size_axis(im_size size);
bool im_size_same(im_size x, im_size y);

im_size im_size_plus(im_size x, im_size y);
im_size im_size_minus(im_size x, im_size y);
im_size im_size_times(im_size x, im_size y);
im_size im_size_over(im_size x, im_size y);

/* The least that the formula's axis can be for it to reach `value`; 0 unless it has just one. */
int64_t im_size_least(im_size size, int64_t value);
/* `shapes` has one shape for each input, with -1 on the axes that are still open. */
bool im_size_evaluate(im_size size, const im_shape *shapes, int64_t *value);
/* If just one of the formula's axes is open, finds the roundest size for it that gives `value`. */
bool im_size_solve(im_size size, const im_shape *shapes, int64_t value, im_axis_id *axis,
                   int64_t *solution);
