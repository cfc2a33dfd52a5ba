#include "runtime/openvino/values.h"

#include "base/str.h"

/* By OpenVINO's numbers. Its strings are C++ objects, and are left out. */
static const im_dtype dtypes[] = {
    [1] = IM_BOOL,
    IM_BFLOAT16,
    IM_FLOAT16,
    IM_FLOAT32,
    IM_FLOAT64,
    IM_INT4,
    IM_INT8,
    IM_INT16,
    IM_INT32,
    IM_INT64,
    [12] = IM_UINT2,
    [14] = IM_UINT4,
    [16] = IM_UINT8,
    IM_UINT16,
    IM_UINT32,
    IM_UINT64,
    [21] = IM_FLOAT8_E4M3FN,
    IM_FLOAT8_E5M2,
    [24] = IM_FLOAT4_E2M1,
    IM_FLOAT8_E8M0,
};

static im_dtype dtype_of(int type)
{
    return (size_t)type < IM_COUNT(dtypes) ? dtypes[type] : IM_DTYPE_UNKNOWN;
}

bool im_ov_wrap(const im_ov *ov, const im_tensor *tensor, im_ov_tensor **wrapped, im_error *err)
{
    int type = 1;
    while ((size_t)type < IM_COUNT(dtypes) && dtypes[type] != tensor->dtype) {
        type++;
    }
    if (tensor->kind != IM_VALUE_TENSOR || dtype_of(type) == IM_DTYPE_UNKNOWN) {
        return im_fail(err, "OpenVINO is given only tensors of real numbers; use another runtime");
    }
    im_shape shape = tensor->shape;
    const im_ov_shape sizes = {(int64_t)shape.rank, shape.dims};
    return tensor->data
             ? IM_OV_CALL(ov, tensor_create_from_host_ptr, type, sizes, tensor->data, wrapped)
             : IM_OV_CALL(ov, tensor_create, type, sizes, wrapped);
}

bool im_ov_unwrap(const im_ov *ov, const im_ov_tensor *wrapped, char *name, im_tensor *tensor,
                  im_error *err)
{
    int type = 0;
    im_ov_shape shape = {0};
    *tensor = (im_tensor){.name = name, .kind = IM_VALUE_NONE, .borrowed = true};
    if (!IM_OV_CALL(ov, tensor_get_element_type, wrapped, &type)
        || !IM_OV_CALL(ov, tensor_get_shape, wrapped, &shape)) {
        return false;
    }
    bool readable = dtype_of(type) != IM_DTYPE_UNKNOWN && shape.rank <= IM_MAX_RANK;
    while (readable && (int64_t)tensor->shape.rank < shape.rank) {
        tensor->shape.dims[tensor->shape.rank] = shape.dims[tensor->shape.rank];
        tensor->shape.rank++;
    }
    ov->shape_free(&shape);
    if (!readable) {
        return true;
    }
    tensor->kind = IM_VALUE_TENSOR;
    tensor->dtype = dtype_of(type);
    im_shape_bytes(&tensor->shape, tensor->dtype, &tensor->bytes);
    return IM_OV_CALL(ov, tensor_data, wrapped, &tensor->data);
}

static bool read_shape(const im_ov *ov, const im_ov_port *declared, im_port *port, im_error *err)
{
    im_ov_partial_shape shape = {0};
    if (!IM_OV_CALL(ov, port_get_partial_shape, declared, &shape)) {
        return false;
    }
    port->has_shape = shape.rank.least == shape.rank.most && shape.rank.most >= 0
                   && shape.rank.most <= IM_MAX_RANK;
    port->shape.rank = port->has_shape ? (size_t)shape.rank.most : 0;
    for (size_t i = 0; i < port->shape.rank; i++) {
        port->shape.dims[i] = shape.dims[i].least == shape.dims[i].most ? shape.dims[i].most : -1;
    }
    ov->partial_shape_free(&shape);
    return true;
}

/* Frees the port. */
static bool read_port(const im_ov *ov, im_ov_port *declared, size_t position, im_port *port,
                      im_error *err)
{
    char *name = NULL;
    int type = 0;
    bool named = ov->port_get_any_name(declared, &name) == 0;
    port->name = named ? im_str_copy(name) : im_str_format("%zu", position);
    bool ok = IM_OV_CALL(ov, port_get_element_type, declared, &type)
           && read_shape(ov, declared, port, err);
    port->dtype = dtype_of(type);
    ov->free(name);
    ov->output_const_port_free(declared);
    return ok;
}

bool im_ov_read_ports(const im_ov *ov, const im_ov_model *model, im_signature *signature,
                      im_error *err)
{
    size_t inputs = 0;
    size_t outputs = 0;
    im_ov_port *port = NULL;
    bool ok = IM_OV_CALL(ov, compiled_model_inputs_size, model, &inputs)
           && IM_OV_CALL(ov, compiled_model_outputs_size, model, &outputs);
    for (size_t i = 0; ok && i < inputs; i++) {
        im_port *read = IM_PUSH(signature->inputs, signature->input_count);
        ok = IM_OV_CALL(ov, compiled_model_input_by_index, model, i, &port)
          && read_port(ov, port, i, read, err);
    }
    for (size_t i = 0; ok && i < outputs; i++) {
        im_port *read = IM_PUSH(signature->outputs, signature->output_count);
        ok = IM_OV_CALL(ov, compiled_model_output_by_index, model, i, &port)
          && read_port(ov, port, i, read, err);
    }
    return ok;
}
