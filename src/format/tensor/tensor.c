#include "format/tensor/tensor.h"

#include "base/str.h"

#include <inttypes.h>
#include <string.h>

bool im_shape_bytes(const im_shape *shape, im_dtype dtype, size_t *bytes)
{
    /* An empty string takes its NUL. */
    size_t bits = dtype == IM_STRING ? 8 : im_dtype_bits(dtype);
    for (size_t i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0 || !im_size_mul(bits, (size_t)shape->dims[i], &bits)) {
            return false;
        }
    }
    *bytes = bits / 8 + (bits % 8 != 0);
    return true;
}

size_t im_shape_count(const im_shape *shape)
{
    size_t count = 1;
    for (size_t i = 0; i < shape->rank; i++) {
        count *= (size_t)shape->dims[i];
    }
    return count;
}

bool im_shape_equal(const im_shape *a, const im_shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

void im_shape_print(im_buffer *out, const im_shape *shape)
{
    im_buffer_putc(out, '[');
    for (size_t i = 0; i < shape->rank; i++) {
        im_buffer_puts(out, i ? "," : "");
        if (shape->dims[i] < 0) {
            im_buffer_putc(out, '?');
        } else {
            im_buffer_printf(out, "%" PRId64, shape->dims[i]);
        }
    }
    im_buffer_putc(out, ']');
}

bool im_tensor_create(im_tensor *tensor, const char *name, im_dtype dtype, const im_shape *shape,
                      im_error *err)
{
    size_t bytes = 0;
    *tensor = (im_tensor){0};
    if (!im_shape_bytes(shape, dtype, &bytes)) {
        return im_fail(err, "the shape is negative or too large to hold; use smaller sizes");
    }
    void *data = im_try_alloc(bytes, 1, err);
    if (!data) {
        return false;
    }
    *tensor = (im_tensor){
        .name = im_str_copy(name), .dtype = dtype, .shape = *shape, .data = data, .bytes = bytes};
    return true;
}

bool im_tensor_copy(im_tensor *copy, const im_tensor *tensor, im_error *err)
{
    *copy = (im_tensor){.name = im_str_copy(tensor->name),
                        .kind = tensor->kind,
                        .dtype = tensor->dtype,
                        .shape = tensor->shape,
                        .data = im_try_alloc(tensor->bytes, 1, err),
                        .bytes = tensor->bytes};
    bool ok = copy->data != NULL;
    if (ok && tensor->bytes) {
        memcpy(copy->data, tensor->data, tensor->bytes);
    }
    for (size_t i = 0; ok && i < tensor->item_count; i++) {
        ok = im_tensor_copy(IM_PUSH(copy->items, copy->item_count), &tensor->items[i], err);
    }
    if (!ok) {
        im_tensor_free(copy);
    }
    return ok;
}

void im_tensor_free(im_tensor *tensor)
{
    im_tensors_free(&(im_tensors){tensor->items, tensor->item_count});
    if (!tensor->borrowed) {
        free(tensor->name);
        free(tensor->data);
    }
    *tensor = (im_tensor){0};
}

im_tensor *im_tensors_find(const im_tensors *tensors, const char *name)
{
    for (size_t i = 0; i < tensors->count; i++) {
        if (im_str_equal(tensors->items[i].name, name)) {
            return &tensors->items[i];
        }
    }
    return NULL;
}

void im_tensors_free(im_tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        im_tensor_free(&tensors->items[i]);
    }
    free(tensors->items);
    *tensors = (im_tensors){0};
}
