#include "format/executorch/executorch.h"

#include "base/file.h"
#include "base/str.h"
#include "format/flatbuffer/table.h"

#include <string.h>

/* Fields of its schema. A value and an instruction are each a union: a kind, then a table. */
enum {
    PROGRAM_PLANS = 1,
    PLAN_NAME = 0,
    PLAN_VALUES = 2,
    PLAN_INPUTS = 3,
    PLAN_CHAINS = 5,
    PLAN_DELEGATES = 7,
    CHAIN_INSTRUCTIONS = 2,
    TENSOR_TYPE = 0,
    TENSOR_SIZES = 2,
    TENSOR_ORDER = 3,
    TENSOR_DYNAMISM = 8,
    UNION_KIND = 0,
    UNION_TABLE = 1,
};

enum {
    VALUE_NULL = 1,
    VALUE_INT,
    VALUE_BOOL,
    VALUE_DOUBLE,
    VALUE_TENSOR,
    CALLS_KERNEL = 1,
    CALLS_DELEGATE,
};

static const im_dtype dtypes[] = {
    IM_UINT8,         IM_INT8,    IM_INT16,   IM_INT32,       IM_INT64,
    IM_FLOAT16,       IM_FLOAT32, IM_FLOAT64, [11] = IM_BOOL, [15] = IM_BFLOAT16,
    [27] = IM_UINT16, IM_UINT32,  IM_UINT64,
};

static bool recognises(im_bytes bytes)
{
    return im_flatbuffer_is(bytes, "ET12");
}

static json_t *numbers_of(im_flat_table table, size_t field, size_t width)
{
    im_flat_vector list = im_flat_list(table, field, width);
    json_t *numbers = json_array();
    table.buffer->damaged |= list.count > IM_MAX_RANK;
    for (size_t i = 0; !table.buffer->damaged && i < list.count; i++) {
        int64_t number = im_flat_number_at(list, i, width);
        table.buffer->damaged |= number < 0;
        json_array_append_new(numbers, json_integer(number));
    }
    return numbers;
}

static json_t *tensor_of(im_flat_table tensor, size_t position)
{
    size_t type = (size_t)im_flat_number(tensor, TENSOR_TYPE, 1);
    return json_pack("{so ss so so sb}", "name", json_sprintf("%zu", position), "dtype",
                     im_dtype_name(type < IM_COUNT(dtypes) ? dtypes[type] : IM_DTYPE_UNKNOWN),
                     "shape", numbers_of(tensor, TENSOR_SIZES, 4), "order",
                     numbers_of(tensor, TENSOR_ORDER, 1), "bounded",
                     im_flat_number(tensor, TENSOR_DYNAMISM, 1) != 0);
}

/* NULL for a kind that we cannot pass. */
static json_t *argument_of(im_flat_table value, size_t *tensors)
{
    im_flat_table held = im_flat_child(value, UNION_TABLE);
    int64_t bits = 0;
    double real = 0;
    switch (im_flat_number(value, UNION_KIND, 1)) {
    case VALUE_NULL: return json_null();
    case VALUE_INT: return json_integer(im_flat_number(held, 0, 8));
    case VALUE_BOOL: return json_boolean(im_flat_number(held, 0, 1));
    case VALUE_DOUBLE:
        bits = im_flat_number(held, 0, 8);
        memcpy(&real, &bits, sizeof real);
        return json_real(real);
    case VALUE_TENSOR: return tensor_of(held, (*tensors)++);
    default: return NULL;
    }
}

static bool read_arguments(im_flat_table plan, json_t *arguments, im_error *err)
{
    im_flat_vector values = im_flat_list(plan, PLAN_VALUES, 4);
    im_flat_vector places = im_flat_list(plan, PLAN_INPUTS, 4);
    for (size_t i = 0, tensors = 0; i < places.count; i++) {
        im_flat_table value = im_flat_child_at(values, (size_t)im_flat_number_at(places, i, 4));
        if (json_array_append_new(arguments, argument_of(value, &tensors)) != 0) {
            return im_fail(err, "input %zu is neither a tensor nor a number; export it without", i);
        }
    }
    return true;
}

static void count(json_t *nodes, const char *place)
{
    im_json_set_int(nodes, place, im_json_int(nodes, place, 0) + 1);
}

static void count_calls(im_flat_table chain, im_flat_vector delegates, json_t *nodes)
{
    im_flat_vector instructions = im_flat_list(chain, CHAIN_INSTRUCTIONS, 4);
    for (size_t i = 0; i < instructions.count; i++) {
        im_flat_table instruction = im_flat_child_at(instructions, i);
        int64_t kind = im_flat_number(instruction, UNION_KIND, 1);
        if (kind == CALLS_DELEGATE) {
            int64_t index = im_flat_number(im_flat_child(instruction, UNION_TABLE), 0, 4);
            char *backend = im_flat_text(im_flat_child_at(delegates, (size_t)index), 0);
            count(nodes, backend);
            free(backend);
        } else if (kind == CALLS_KERNEL) {
            count(nodes, IM_EXECUTORCH_KERNELS);
        }
    }
}

static im_flat_table choose_plan(im_flat_vector plans, json_t *program)
{
    size_t chosen = 0;
    for (size_t i = 0; i < plans.count; i++) {
        char *name = im_flat_text(im_flat_child_at(plans, i), PLAN_NAME);
        if (i == 0 || im_str_equal(name, "forward")) {
            im_json_set_text(program, "method", name);
            chosen = i;
        }
        free(name);
    }
    return im_flat_child_at(plans, chosen);
}

bool im_executorch_read(im_bytes bytes, json_t *program, im_error *err)
{
    im_flatbuffer buffer = {.bytes = bytes};
    im_flat_table plan =
        choose_plan(im_flat_list(im_flatbuffer_root(&buffer), PROGRAM_PLANS, 4), program);
    im_flat_vector chains = im_flat_list(plan, PLAN_CHAINS, 4);
    im_flat_vector delegates = im_flat_list(plan, PLAN_DELEGATES, 4);
    for (size_t i = 0; i < chains.count; i++) {
        count_calls(im_flat_child_at(chains, i), delegates, im_json_child_object(program, "nodes"));
    }
    bool ok = read_arguments(plan, im_json_child_array(program, "arguments"), err);
    return buffer.damaged
             ? im_fail(err, "is an ExecuTorch program that is cut short or damaged; copy it again")
             : ok;
}

bool im_executorch_describe(const char *path, json_t *program, im_error *err)
{
    im_file mapped = {0};
    bool ok = im_file_map(path, &mapped, err)
           && (im_executorch_read(mapped.bytes, program, err) || im_error_context(err, "%s", path));
    im_file_unmap(&mapped);
    return ok;
}

/* The file does not say which dimensions of a bounded tensor may be smaller. */
static void add_port(const json_t *tensor, im_signature *signature)
{
    im_port *port = IM_PUSH(signature->inputs, signature->input_count);
    *port = (im_port){.name = im_str_copy(im_json_text(tensor, "name", "")),
                      .dtype = im_dtype_named(im_json_text(tensor, "dtype", "")),
                      .has_shape = true,
                      .shape = im_shape_from_json(json_object_get(tensor, "shape"))};
    for (size_t i = 0; im_json_flag(tensor, "bounded") && i < port->shape.rank; i++) {
        port->shape.dims[i] = port->shape.dims[i] > 1 ? -1 : port->shape.dims[i];
    }
}

/* Its content is the tensors among its arguments. */
static bool open_file(im_model_file *file, im_error *err)
{
    json_t *program = json_object();
    file->content = json_array();
    file->declares = im_executorch_describe(file->paths[0], program, err);
    const json_t *arguments = json_object_get(program, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        if (json_is_object(json_array_get(arguments, i))) {
            json_array_append(file->content, json_array_get(arguments, i));
            add_port(json_array_get(arguments, i), &file->signature);
        }
    }
    json_decref(program);
    return file->declares;
}

static void close_file(im_model_file *file)
{
    json_decref(file->content);
}

static bool hint(const im_model_file *file, im_input_request *request, im_error *err)
{
    (void)err;
    for (size_t i = 0; !request->supplied_count && i < file->signature.input_count; i++) {
        const json_t *tensor = json_array_get(file->content, i);
        if (im_json_flag(tensor, "bounded") && !im_request_sizes(request, &file->signature, i)) {
            im_request_add(request, (im_request_part){IM_PART_SHAPE, file->signature.inputs[i].name,
                                                      "the largest that the program takes",
                                                      .shape = im_shape_from_json(
                                                          json_object_get(tensor, "shape"))});
        }
    }
    return true;
}

const im_format im_executorch_format = {
    .name = "executorch",
    .title = "ExecuTorch",
    .endings = (const char *const[]){".pte", NULL},
    .recognises = recognises,
    .open = open_file,
    .close = close_file,
    .hint = hint,
};
