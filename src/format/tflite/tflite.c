#include "format/tflite/tflite.h"

#include "base/file.h"
#include "format/flatbuffer/table.h"

/* Fields of its schema. */
enum {
    MODEL_OPERATOR_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    CODE_CUSTOM_NAME = 1,
    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    SUBGRAPH_OUTPUTS = 2,
    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_NAME = 3,
    TENSOR_SHAPE_SIGNATURE = 7, /* as its shape, but with -1 where a dimension is free */
};

static const im_dtype dtypes[] = {
    IM_FLOAT32, IM_FLOAT16,       IM_INT32,       IM_UINT8, IM_INT64,    IM_STRING,
    IM_BOOL,    IM_INT16,         IM_COMPLEX64,   IM_INT8,  IM_FLOAT64,  IM_COMPLEX128,
    IM_UINT64,  [15] = IM_UINT32, IM_UINT16,      IM_INT4,  IM_BFLOAT16, IM_INT2,
    IM_UINT4,   IM_FLOAT8_E4M3FN, IM_FLOAT8_E5M2,
};

static bool recognises(im_bytes bytes)
{
    return im_flatbuffer_is(bytes, "TFL3");
}

static bool read_port(im_flat_table tensor, im_port *port, im_error *err)
{
    size_t type = (size_t)im_flat_number(tensor, TENSOR_TYPE, 1);
    im_flat_vector sizes = im_flat_list(tensor, TENSOR_SHAPE_SIGNATURE, 4);
    sizes = sizes.count ? sizes : im_flat_list(tensor, TENSOR_SHAPE, 4);
    char *name = im_flat_text(tensor, TENSOR_NAME);
    json_t *text = json_string(name);
    bool named = text != NULL;
    json_decref(text);
    *port = (im_port){.name = name,
                      .dtype = type < IM_COUNT(dtypes) ? dtypes[type] : IM_DTYPE_UNKNOWN,
                      .has_shape = true,
                      .shape.rank = IM_MIN(sizes.count, IM_MAX_RANK)};
    for (size_t i = 0; i < port->shape.rank; i++) {
        int64_t size = im_flat_number_at(sizes, i, 4);
        port->shape.dims[i] = IM_MAX(size, -1);
    }
    tensor.buffer->damaged |= !named;
    return sizes.count <= IM_MAX_RANK
        || im_fail(err, "\"%s\" has over %d dimensions, the limit", name, IM_MAX_RANK);
}

static bool read_ports(im_flat_table graph, size_t field, im_port **ports, size_t *count,
                       im_error *err)
{
    im_flat_vector tensors = im_flat_list(graph, SUBGRAPH_TENSORS, 4);
    im_flat_vector places = im_flat_list(graph, field, 4);
    bool ok = true;
    for (size_t i = 0; ok && !graph.buffer->damaged && i < places.count; i++) {
        ok = read_port(im_flat_child_at(tensors, (size_t)im_flat_number_at(places, i, 4)),
                       IM_PUSH(*ports, *count), err);
    }
    return ok;
}

bool im_tflite_read(im_bytes bytes, im_signature *signature, json_t *custom, im_error *err)
{
    im_flatbuffer buffer = {.bytes = bytes};
    im_flat_table model = im_flatbuffer_root(&buffer);
    im_flat_table graph = im_flat_child_at(im_flat_list(model, MODEL_SUBGRAPHS, 4), 0);
    im_flat_vector codes = im_flat_list(model, MODEL_OPERATOR_CODES, 4);
    for (size_t i = 0; i < codes.count; i++) {
        char *name = im_flat_text(im_flat_child_at(codes, i), CODE_CUSTOM_NAME);
        if (*name) {
            json_array_append_new(custom, im_json_from_text(name));
        }
        free(name);
    }
    return read_ports(graph, SUBGRAPH_INPUTS, &signature->inputs, &signature->input_count, err)
        && read_ports(graph, SUBGRAPH_OUTPUTS, &signature->outputs, &signature->output_count, err)
        && (!buffer.damaged
            || im_fail(err, "is a TFLite model that is cut short or damaged; copy it again"));
}

static bool open_file(im_model_file *file, im_error *err)
{
    im_file mapped = {0};
    file->content = json_array();
    file->declares = im_file_map(file->paths[0], &mapped, err)
                  && (im_tflite_read(mapped.bytes, &file->signature, file->content, err)
                      || im_error_context(err, "%s", file->paths[0]));
    im_file_unmap(&mapped);
    return file->declares;
}

static void close_file(im_model_file *file)
{
    json_decref(file->content);
}

static void summarise(const im_model_file *file, im_buffer *out)
{
    im_buffer_puts(out, "TFLite");
    for (size_t i = 0; i < json_array_size(file->content); i++) {
        im_buffer_printf(out, "%s%s", i ? ", " : ", with the custom operators ",
                         json_string_value(json_array_get(file->content, i)));
    }
}

const im_format im_tflite_format = {
    .name = "tflite",
    .title = "TFLite",
    .endings = (const char *const[]){".tflite", NULL},
    .recognises = recognises,
    .open = open_file,
    .close = close_file,
    .summarise = summarise,
};
