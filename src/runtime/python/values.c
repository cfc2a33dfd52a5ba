#include "runtime/python/values.h"

/* Takes over the item. If it is NULL, the tuple is released and becomes NULL too. */
static im_py_object *with_item(const im_py *py, im_py_object *tuple, size_t index,
                               im_py_object *item)
{
    if (!item || py->PyTuple_SetItem(tuple, (ssize_t)index, item) != 0) {
        py->Py_DecRef(tuple);
        return NULL;
    }
    return tuple;
}

static im_py_object *wrap_shape(const im_py *py, const im_shape *shape)
{
    im_py_object *tuple = py->PyTuple_New((ssize_t)shape->rank);
    for (size_t i = 0; tuple && i < shape->rank; i++) {
        tuple = with_item(py, tuple, i, py->Py_BuildValue("L", (long long)shape->dims[i]));
    }
    return tuple;
}

static im_py_object *wrap_tensor(const im_py *py, const im_tensor *tensor)
{
    const char *name = tensor->name ? tensor->name : "";
    const char *dtype = im_dtype_name(tensor->dtype);
    if (tensor->kind == IM_VALUE_NONE) {
        return py->Py_BuildValue("ss()OO", name, dtype, py->none, py->none);
    }
    if (tensor->kind != IM_VALUE_TENSOR) {
        return py->Py_BuildValue("ss()ON", name, dtype, py->none,
                                 im_py_wrap(py, &(im_tensors){tensor->items, tensor->item_count}));
    }
    char *data = tensor->data ? tensor->data : "";
    return py->Py_BuildValue(
        "ssNNO", name, dtype, wrap_shape(py, &tensor->shape),
        py->PyMemoryView_FromMemory(data, (ssize_t)tensor->bytes, IM_PY_WRITABLE), py->none);
}

im_py_object *im_py_wrap(const im_py *py, const im_tensors *tensors)
{
    im_py_object *tuple = py->PyTuple_New((ssize_t)tensors->count);
    for (size_t i = 0; tuple && i < tensors->count; i++) {
        tuple = with_item(py, tuple, i, wrap_tensor(py, &tensors->items[i]));
    }
    return tuple;
}

static bool unwrap_shape(const im_py *py, im_py_object *tuple, im_tensor *tensor, im_error *err)
{
    size_t rank = (size_t)py->PyTuple_Size(tuple);
    if (rank > IM_MAX_RANK) {
        return im_fail(err, "output \"%s\" has %zu dimensions, and the limit is %d", tensor->name,
                       rank, IM_MAX_RANK);
    }
    bool ok = true;
    for (; ok && tensor->shape.rank < rank; tensor->shape.rank++) {
        long long size = 0;
        ok = py->PyArg_Parse(py->PyTuple_GetItem(tuple, (ssize_t)tensor->shape.rank), "L", &size);
        tensor->shape.dims[tensor->shape.rank] = size;
    }
    return im_py_ok(py, ok, err);
}

static bool check_size(const im_tensor *tensor, im_error *err)
{
    size_t bytes = 0;
    return tensor->kind != IM_VALUE_TENSOR || tensor->dtype == IM_STRING
        || (im_shape_bytes(&tensor->shape, tensor->dtype, &bytes) && bytes == tensor->bytes)
        || im_fail(err, "the data of output \"%s\" does not fit its shape", tensor->name);
}

static bool unwrap_tensor(const im_py *py, im_py_object *fields, im_tensor *tensor, im_error *err)
{
    _Static_assert(sizeof(ssize_t) == sizeof(void *), "an address is parsed as a size");
    int kind = 0;
    const char *dtype = NULL;
    im_py_object *shape = NULL;
    im_py_object *items = NULL;
    im_py_object *owner = NULL;
    tensor->borrowed = true;
    if (!im_py_ok(py,
                  py->PyArg_Parse(fields, "(sisOnnOO)", &tensor->name, &kind, &dtype, &shape,
                                  &tensor->data, &tensor->bytes, &items, &owner),
                  err)) {
        return false;
    }
    tensor->kind = (im_value_kind)kind;
    tensor->dtype = im_dtype_named(dtype);
    if (tensor->dtype == IM_DTYPE_UNKNOWN && tensor->kind == IM_VALUE_TENSOR) {
        *tensor = (im_tensor){.name = tensor->name, .kind = IM_VALUE_NONE, .borrowed = true};
        return true;
    }
    im_tensors inner = {0};
    bool ok = unwrap_shape(py, shape, tensor, err) && check_size(tensor, err)
           && im_py_unwrap(py, items, &inner, err);
    tensor->items = inner.items;
    tensor->item_count = inner.count;
    return ok;
}

bool im_py_unwrap(const im_py *py, im_py_object *tuple, im_tensors *tensors, im_error *err)
{
    bool ok = true;
    for (ssize_t i = 0; ok && i < py->PyTuple_Size(tuple); i++) {
        ok = unwrap_tensor(py, py->PyTuple_GetItem(tuple, i),
                           IM_PUSH(tensors->items, tensors->count), err);
    }
    return ok;
}
