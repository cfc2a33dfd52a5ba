#include "workload/model/sharing.h"

#include "base/str.h"

static bool names_agree(const im_tensors *tensors, const im_signature *signature)
{
    bool agree = true;
    for (size_t i = 0; i < signature->input_count; i++) {
        agree = agree && im_tensors_find(tensors, signature->inputs[i].name);
    }
    return agree;
}

/* The position, among the tensors, of the one for the signature's input. */
static size_t source_of(const im_tensors *tensors, const im_signature *signature, size_t input)
{
    return signature && names_agree(tensors, signature)
             ? (size_t)(im_tensors_find(tensors, signature->inputs[input].name) - tensors->items)
             : input;
}

static bool fits_port(const im_tensor *tensor, const im_port *port)
{
    if (tensor->kind != IM_VALUE_TENSOR || port->kind != IM_VALUE_TENSOR) {
        return tensor->kind == IM_VALUE_NONE
                 ? port->optional
                 : tensor->kind == port->kind && tensor->dtype == port->dtype;
    }
    bool fits = tensor->dtype == port->dtype || port->dtype == IM_DTYPE_UNKNOWN
             || (im_dtype_is_float(tensor->dtype) && im_dtype_is_float(port->dtype))
             || (im_dtype_is_integer(tensor->dtype) && im_dtype_is_integer(port->dtype)
                 && im_dtype_bits(port->dtype) >= 32)
             || (tensor->dtype != IM_STRING && port->dtype == IM_BOOL && tensor->shape.rank > 0);
    fits = fits && (!port->has_shape || port->shape.rank == tensor->shape.rank);
    for (size_t axis = 0; fits && axis < port->shape.rank; axis++) {
        fits = port->shape.dims[axis] < 0 || port->shape.dims[axis] == tensor->shape.dims[axis];
    }
    return fits;
}

bool im_sharing_fits(const im_feeding *lender, const im_feeding *borrower)
{
    const im_signature *signature = borrower->signature;
    const im_feed *feed = borrower->feed;
    bool fits = !feed
             || (feed == lender->feed && (!feed->can_borrow || feed->can_borrow(borrower, lender)));
    for (size_t set = 0; signature && set < lender->sets.count; set++) {
        const im_tensors *tensors = &lender->sets.sets[set];
        fits = fits && tensors->count == signature->input_count;
        for (size_t i = 0; fits && i < signature->input_count; i++) {
            size_t source = source_of(tensors, signature, i);
            const im_tensor *tensor = &tensors->items[source];
            fits = fits_port(tensor, &signature->inputs[i])
                && (feed || set > 0
                    || im_inputs_can_borrow(borrower->choice, i, lender->choice, source,
                                            &tensor->shape));
        }
    }
    return fits;
}

static bool copy_for(const im_tensor *tensor, const im_port *port, im_tensor *copy, im_error *err)
{
    im_tensor renamed = *tensor;
    renamed.name = port ? port->name : tensor->name;
    if (!port || port->dtype == tensor->dtype || port->dtype == IM_DTYPE_UNKNOWN
        || tensor->kind != IM_VALUE_TENSOR) {
        return im_tensor_copy(copy, &renamed, err);
    }
    if (!im_tensor_create(copy, port->name, port->dtype, &tensor->shape, err)) {
        return false;
    }
    for (size_t i = 0, count = im_shape_count(&tensor->shape); i < count; i++) {
        im_dtype_set(copy->dtype, copy->data, i, im_dtype_get(tensor->dtype, tensor->data, i));
    }
    return true;
}

static json_t *describe_copies(const im_feeding *lender, const im_feeding *borrower)
{
    json_t *description = json_array();
    const im_tensors *copies = &borrower->sets.sets[0];
    for (size_t i = 0; i < copies->count; i++) {
        size_t source = source_of(&lender->sets.sets[0], borrower->signature, i);
        json_t *entry = json_deep_copy(json_array_get(lender->description, source));
        im_json_set_text(entry, "name", copies->items[i].name);
        im_json_set_text(entry, "dtype", im_dtype_name(copies->items[i].dtype));
        json_array_append_new(description, entry);
    }
    return description;
}

bool im_sharing_lend(const im_feeding *lender, im_feeding *borrower, im_error *err)
{
    const im_signature *signature = borrower->signature;
    im_input_sets_free(&borrower->sets);
    for (size_t set = 0; set < lender->sets.count; set++) {
        const im_tensors *tensors = &lender->sets.sets[set];
        im_tensors *copies = IM_PUSH(borrower->sets.sets, borrower->sets.count);
        for (size_t i = 0; i < tensors->count; i++) {
            im_tensor *copy = IM_PUSH(copies->items, copies->count);
            if (!copy_for(&tensors->items[source_of(tensors, signature, i)],
                          signature ? &signature->inputs[i] : NULL, copy, err)) {
                return false;
            }
        }
    }
    json_decref(borrower->description);
    borrower->description = describe_copies(lender, borrower);
    borrower->input_source = lender->input_source;
    return !borrower->feed || !borrower->feed->fill || borrower->feed->fill(borrower, err);
}
