#include "inputs/onnx/reshape.h"

#include <math.h>
#include <string.h>

enum {
    SMALL_GROUP = 8 /* a shape such as [-1, 4] groups elements, and does not describe an example */
};

/* The free sizes must multiply to `product`, or with a -1 to a multiple of it. */
typedef struct {
    im_size sizes[IM_MAX_RANK];
    size_t count;
    int64_t product;
    size_t open; /* the place of the -1, or SIZE_MAX */
} equation;

static int64_t common_factor(int64_t x, int64_t y)
{
    return y ? common_factor(y, x % y) : x;
}

static void drop(equation *e, size_t at)
{
    memmove(e->sizes + at, e->sizes + at + 1, (--e->count - at) * sizeof *e->sizes);
}

/* Cancels what both sides have. False if a size that is left is unknown. */
static bool set_up(equation *e, const im_fact *data, const im_size *target, size_t rank)
{
    im_size products[] = {im_size_of(1), im_size_of(1)};
    for (size_t i = 0; i < data->rank; i++) {
        if (data->dims[i].divisor && data->dims[i].a) {
            e->sizes[e->count++] = data->dims[i];
        } else {
            products[0] = im_size_times(products[0], data->dims[i]);
        }
    }
    for (size_t i = 0; i < rank; i++) {
        size_t at = 0;
        while (at < e->count && !im_size_same(e->sizes[at], target[i])) {
            at++;
        }
        if (at < e->count) {
            drop(e, at);
        } else if (im_size_is(target[i], -1)) {
            e->open = i;
        } else {
            products[1] = im_size_times(products[1], target[i]);
        }
    }
    if (!im_size_is_number(products[0]) || !im_size_is_number(products[1]) || products[0].offset < 1
        || products[1].offset < 1) {
        return false;
    }
    e->product = products[1].offset / common_factor(products[1].offset, products[0].offset);
    return e->count > 0 && (e->product > 1 || e->open == SIZE_MAX);
}

/* Gives the free sizes those that stand in a row in the target, if they have the right product. */
static bool take_run(im_flow *flow, const equation *e, const im_size *run)
{
    im_size product = im_size_of(1);
    for (size_t i = 0; i < e->count; i++) {
        product = im_size_times(product, run[i]);
    }
    for (size_t i = 0; im_size_is(product, e->product) && i < e->count; i++) {
        im_flow_equate(flow, e->sizes[i], run[i]);
    }
    return im_size_is(product, e->product);
}

/* Failing such a row, two sides are made as nearly square as they can be. */
static void share_out(im_flow *flow, const equation *e, const im_size *target, size_t rank)
{
    for (size_t end = rank; end >= e->count; end--) {
        if (take_run(flow, e, target + end - e->count)) {
            return;
        }
    }
    int64_t side = e->count == 2 ? (int64_t)sqrt((double)e->product) : e->product;
    while (e->product % side) {
        side--;
    }
    int64_t other = e->product / side;
    take_run(flow, e, (im_size[IM_MAX_RANK]){im_size_of((double)side), im_size_of((double)other)});
}

void im_reshape_fit(im_flow *flow, const im_fact *data, const im_size *target, size_t rank)
{
    equation e = {.open = SIZE_MAX};
    if (!flow->sure || !data->dims || !set_up(&e, data, target, rank)
        || (e.open == SIZE_MAX && rank >= e.count && take_run(flow, &e, target))) {
        return;
    }
    /* Otherwise the batch is one, or is what the -1 stands for. */
    for (size_t i = 0; e.count > 1 && i < e.count; i++) {
        im_axis_id id = e.sizes[i].a;
        if (IM_AXIS_POSITION(id) == 0 || flow->study->axes[id].kind == IM_AXIS_BATCH) {
            drop(&e, i);
            break;
        }
    }
    im_axis *axis = &flow->study->axes[e.sizes->a];
    bool describes_example = e.open == 0 && e.product > SMALL_GROUP;
    if (e.open == SIZE_MAX || (describes_example && (e.count > 1 || axis->evidence))) {
        share_out(flow, &e, target, rank);
    } else if (e.count == 1 && im_size_axis(e.sizes[0])) {
        axis->multiple = (im_size_demand){e.product, "a size that divides evenly", flow->node->op};
        im_flow_reach(flow, e.sizes[0], 0, describes_example ? e.product : 0);
    }
}
