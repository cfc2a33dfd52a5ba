#include "format/tensor/agreement.h"

#include "format/tensor/channels.h"
#include "format/tensor/signature.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    double absolute;
    double relative;
} tolerance;

/* Complex numbers are compared as pairs of reals. */
static im_dtype part_type(const im_tensor *tensor)
{
    return tensor->dtype == IM_COMPLEX64  ? IM_FLOAT32
         : tensor->dtype == IM_COMPLEX128 ? IM_FLOAT64
                                          : tensor->dtype;
}

static size_t part_count(const im_tensor *tensor)
{
    size_t count = tensor->kind == IM_VALUE_TENSOR ? im_shape_count(&tensor->shape) : 0;
    return part_type(tensor) == tensor->dtype ? count : 2 * count;
}

static double part(const im_tensor *tensor, size_t index)
{
    return tensor->dtype == IM_FLOAT32 ? ((const float *)tensor->data)[index]
                                       : im_dtype_get(part_type(tensor), tensor->data, index);
}

static void add_elements(im_difference *total, const im_tensor *a, const im_tensor *b,
                         tolerance allowed)
{
    bool whole = im_dtype_is_integer(a->dtype) && im_dtype_is_integer(b->dtype);
    bool wide = whole && im_dtype_bits(a->dtype) == 64 && im_dtype_bits(b->dtype) == 64;
    allowed.relative = whole ? 0 : allowed.relative;
    for (size_t i = 0, count = part_count(a); i < count; i++) {
        double x = part(a, i);
        double y = part(b, i);
        if (isfinite(x) && isfinite(y)) {
            /* A double cannot tell large integers from their neighbours. */
            double gap =
                fmax(fabs(x - y),
                     wide && ((const int64_t *)a->data)[i] != ((const int64_t *)b->data)[i]);
            total->elements++;
            total->max_abs = fmax(total->max_abs, gap);
            total->products += x * y;
            total->squares += x * x;
            total->reference_squares += y * y;
            total->beyond_tolerance += gap > allowed.absolute + allowed.relative * fabs(y);
        } else if (x != y && !(isnan(x) && isnan(y))) {
            snprintf(total->mismatch, sizeof total->mismatch, "one holds %g where the other has %g",
                     x, y);
            return;
        }
    }
}

static void note_shapes(im_difference *total, const im_tensor *a, const im_tensor *b)
{
    im_buffer text = {0};
    im_buffer_puts(&text, im_dtype_name(a->dtype));
    im_shape_print(&text, &a->shape);
    im_buffer_printf(&text, " against %s", im_dtype_name(b->dtype));
    im_shape_print(&text, &b->shape);
    snprintf(total->mismatch, sizeof total->mismatch, "%s", text.data);
    im_buffer_free(&text);
}

static void add_value(im_difference *total, const im_tensor *a, const im_tensor *b,
                      tolerance allowed)
{
    bool text = a->dtype == IM_STRING;
    if (a->kind != b->kind || a->item_count != b->item_count) {
        snprintf(total->mismatch, sizeof total->mismatch, "an output differs in kind or length");
    } else if (!im_shape_equal(&a->shape, &b->shape) || part_count(a) != part_count(b)
               || text != (b->dtype == IM_STRING)) {
        note_shapes(total, a, b);
    } else if (!text) {
        add_elements(total, a, b, allowed);
    } else if (a->bytes != b->bytes || (a->bytes && memcmp(a->data, b->data, a->bytes) != 0)) {
        snprintf(total->mismatch, sizeof total->mismatch, "their strings differ");
    } else {
        total->elements += part_count(a);
    }
    for (size_t i = 0; i < IM_MIN(a->item_count, b->item_count); i++) {
        add_value(total, &a->items[i], &b->items[i], allowed);
    }
}

/* One of two twins may give its channels first, and the other last. */
static void add_output(im_difference *total, const im_tensor *a, const im_tensor *b,
                       tolerance allowed)
{
    im_channels_move move = im_channels_find_move(a, &b->shape);
    im_tensor moved = {0};
    bool is_moved = move != IM_CHANNELS_STAY && im_channels_copy(&moved, a, move, &(im_error){0});
    add_value(total, is_moved ? &moved : a, b, allowed);
    im_tensor_free(&moved);
}

static bool alike(const im_tensor *a, const im_tensor *b)
{
    const im_shape moved = im_channels_moved_shape(&a->shape, im_channels_find_move(a, &b->shape));
    return im_shape_equal(&moved, &b->shape);
}

/* Converters rename outputs and change their order. So with no names to go by, one takes the first
 * that has its shape and is not taken, else that at its own position. */
static size_t place_by_shape(const im_tensors *outputs, const im_tensor *wanted, size_t position,
                             bool *taken)
{
    for (size_t i = 0; i < outputs->count; i++) {
        if (!taken[i] && alike(&outputs->items[i], wanted)) {
            taken[i] = true;
            return i;
        }
    }
    return position;
}

void im_difference_add(im_difference *difference, const im_tensors *outputs,
                       const im_tensors *reference, double atol, double rtol)
{
    json_t *index = im_tensors_index(outputs);
    size_t named_alike = 0;
    for (size_t i = 0; i < reference->count; i++) {
        named_alike += json_object_get(index, reference->items[i].name) != NULL;
    }
    bool by_name = named_alike == IM_MIN(outputs->count, reference->count);
    bool *taken = im_alloc(outputs->count, sizeof *taken);
    for (size_t i = 0; i < reference->count; i++) {
        const im_tensor *wanted = &reference->items[i];
        size_t place = by_name ? (size_t)im_json_int(index, wanted->name, -1)
                     : outputs->count == reference->count
                         ? place_by_shape(outputs, wanted, i, taken)
                         : i;
        if (place < outputs->count) {
            add_output(difference, &outputs->items[place], wanted, (tolerance){atol, rtol});
        } else {
            snprintf(difference->mismatch, sizeof difference->mismatch,
                     "it lacks the output \"%.200s\"", wanted->name);
        }
    }
    if (outputs->count && !reference->count) {
        snprintf(difference->mismatch, sizeof difference->mismatch, "one has no outputs");
    }
    free(taken);
    json_decref(index);
}

double im_difference_cosine(const im_difference *difference)
{
    double norms = sqrt(difference->squares) * sqrt(difference->reference_squares);
    if (norms == 0) {
        return difference->max_abs == 0;
    }
    return fmax(-1, fmin(1, difference->products / norms));
}

const im_tensor *im_tensors_first_nonfinite(const im_tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        const im_tensor *tensor = &tensors->items[i];
        size_t count = im_dtype_is_float(tensor->dtype) ? part_count(tensor) : 0;
        for (size_t j = 0; j < count; j++) {
            if (!isfinite(part(tensor, j))) {
                return tensor;
            }
        }
        if (im_tensors_first_nonfinite(&(im_tensors){tensor->items, tensor->item_count})) {
            return tensor;
        }
    }
    return NULL;
}
