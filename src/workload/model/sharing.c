#include "workload/model/sharing.h"

/* For each of the borrower's inputs, the position of the tensor that it gets. The caller frees it.
 * Every set has its tensors in the same order. */
static size_t *sources_for(const im_feeding *lender, const im_signature *signature)
{
    const im_tensors *tensors = lender->sets.sets;
    size_t *sources = im_alloc(tensors->count, sizeof *sources);
    json_t *index = im_tensors_index(tensors);
    bool by_name = signature && signature->input_count == tensors->count;
    for (size_t i = 0; by_name && i < tensors->count; i++) {
        by_name = json_object_get(index, signature->inputs[i].name) != NULL;
    }
    for (size_t i = 0; i < tensors->count; i++) {
        sources[i] = by_name ? (size_t)im_json_int(index, signature->inputs[i].name, 0) : i;
    }
    json_decref(index);
    return sources;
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
    size_t *sources = sources_for(lender, signature);
    for (size_t set = 0; signature && set < lender->sets.count; set++) {
        const im_tensors *tensors = &lender->sets.sets[set];
        fits = fits && tensors->count == signature->input_count;
        for (size_t i = 0; fits && i < signature->input_count; i++) {
            const im_tensor *tensor = &tensors->items[sources[i]];
            fits = fits_port(tensor, &signature->inputs[i])
                && (feed || set > 0
                    || im_inputs_can_borrow(borrower->choice, i, lender->choice, sources[i],
                                            &tensor->shape));
        }
    }
    free(sources);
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

static json_t *describe_copies(const im_feeding *lender, const im_feeding *borrower,
                               const size_t *sources)
{
    json_t *description = json_array();
    const im_tensors *copies = &borrower->sets.sets[0];
    for (size_t i = 0; i < copies->count; i++) {
        json_t *entry = json_deep_copy(json_array_get(lender->description, sources[i]));
        im_json_set_text(entry, "name", copies->items[i].name);
        im_json_set_text(entry, "dtype", im_dtype_name(copies->items[i].dtype));
        json_array_append_new(description, entry);
    }
    return description;
}

bool im_sharing_copy(const im_feeding *lender, const im_feeding *borrower,
                     const im_tensors *tensors, im_tensors *copies, im_error *err)
{
    const im_signature *signature = lender == borrower ? NULL : borrower->signature;
    size_t *sources = sources_for(lender, signature);
    bool ok = true;
    for (size_t i = 0; ok && i < tensors->count; i++) {
        ok = copy_for(&tensors->items[sources[i]], signature ? &signature->inputs[i] : NULL,
                      IM_PUSH(copies->items, copies->count), err);
    }
    free(sources);
    return ok;
}

bool im_sharing_lend(const im_feeding *lender, im_feeding *borrower, im_error *err)
{
    size_t *sources = sources_for(lender, borrower->signature);
    bool ok = true;
    im_input_sets_free(&borrower->sets);
    for (size_t set = 0; ok && set < lender->sets.count; set++) {
        ok = im_sharing_copy(lender, borrower, &lender->sets.sets[set],
                             IM_PUSH(borrower->sets.sets, borrower->sets.count), err);
    }
    if (ok) {
        json_decref(borrower->description);
        borrower->description = describe_copies(lender, borrower, sources);
        borrower->input_source = lender->input_source;
    }
    free(sources);
    return ok;
}
