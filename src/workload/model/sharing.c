#include "workload/model/sharing.h"

#include "base/str.h"
#include "format/tensor/channels.h"

#include <string.h>

/* TensorFlow's converter makes "serving_default_mask:0" of "mask", and sorts the inputs. */
static char *bare_name(const char *name)
{
    static const char PREFIX[] = "serving_default_";
    name += im_str_starts(name, PREFIX) ? strlen(PREFIX) : 0;
    return im_str_copy_n(name, strlen(name) - (im_str_ends(name, ":0") ? 2 : 0));
}

/* For each of the borrower's inputs, the position of the tensor that it gets. The caller frees it.
 * Every set has its tensors in the same order. */
static size_t *sources_for(const im_feeding *lender, const im_signature *signature)
{
    const im_tensors *tensors = lender->sets.sets;
    size_t *sources = im_alloc(tensors->count, sizeof *sources);
    json_t *index = json_object();
    for (size_t i = 0; i < tensors->count; i++) {
        char *name = bare_name(tensors->items[i].name);
        json_object_set_new_nocheck(index, name, json_integer((json_int_t)i));
        free(name);
    }
    bool by_name = signature && signature->input_count == json_object_size(index)
                && signature->input_count == tensors->count;
    for (size_t i = 0; by_name && i < tensors->count; i++) {
        char *name = bare_name(signature->inputs[i].name);
        sources[i] = (size_t)im_json_int(index, name, 0);
        by_name = json_object_del(index, name) == 0;
        free(name);
    }
    for (size_t i = 0; !by_name && i < tensors->count; i++) {
        sources[i] = i;
    }
    json_decref(index);
    return sources;
}

static im_channels_move move_for(const im_tensor *tensor, const im_port *port)
{
    return port && port->kind == IM_VALUE_TENSOR && im_dtype_bits(port->dtype) >= 8
             ? im_channels_find_move(tensor, &port->shape)
             : IM_CHANNELS_STAY;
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
            im_tensor moved = tensors->items[sources[i]];
            moved.shape =
                im_channels_moved_shape(&moved.shape, move_for(&moved, &signature->inputs[i]));
            fits = fits_port(&moved, &signature->inputs[i])
                && (feed || set > 0
                    || im_inputs_can_borrow(borrower->choice, i, lender->choice, sources[i],
                                            &moved.shape));
        }
    }
    free(sources);
    return fits;
}

static bool convert(const im_tensor *tensor, im_dtype dtype, im_tensor *copy, im_error *err)
{
    if (!im_tensor_create(copy, tensor->name, dtype, &tensor->shape, err)) {
        return false;
    }
    for (size_t i = 0, count = im_shape_count(&tensor->shape); i < count; i++) {
        im_dtype_set(copy->dtype, copy->data, i, im_dtype_get(tensor->dtype, tensor->data, i));
    }
    return true;
}

static bool copy_for(const im_tensor *tensor, const im_port *port, im_tensor *copy, im_error *err)
{
    im_tensor renamed = *tensor;
    im_tensor converted = {0};
    renamed.name = port ? port->name : tensor->name;
    bool as_it_is = !port || port->dtype == tensor->dtype || port->dtype == IM_DTYPE_UNKNOWN
                 || tensor->kind != IM_VALUE_TENSOR;
    const im_tensor *source = as_it_is ? &renamed : &converted;
    bool ok = (as_it_is || convert(&renamed, port->dtype, &converted, err))
           && im_channels_copy(copy, source, move_for(tensor, port), err);
    im_tensor_free(&converted);
    return ok;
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
        if (!im_shape_equal(&copies->items[i].shape, &lender->sets.sets->items[sources[i]].shape)) {
            json_object_set_new(entry, "shape", im_shape_to_json(&copies->items[i].shape));
        }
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
