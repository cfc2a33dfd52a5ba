#include "engine/checker/layout.h"

#include <stdio.h>

/* Far beyond any machine's memory, and small enough that sums cannot overflow. */
static const size_t MOST_BYTES = (size_t)1 << 56;

bool im_layout_arrange(im_layout *layout, im_error *err)
{
    layout->input_bytes = 0;
    layout->output_bytes = IM_GUARD_BYTES; /* the mailbox */
    for (size_t i = 0; i < layout->count; i++) {
        im_operand *operand = &layout->operands[i];
        size_t *end = i < layout->input_count ? &layout->input_bytes : &layout->output_bytes;
        if (!im_shape_bytes(&operand->shape, operand->dtype, &operand->bytes)
            || operand->bytes > MOST_BYTES) {
            return im_fail(err, "%s would not fit in any memory; use a smaller size",
                           operand->name);
        }
        operand->offset = *end + IM_GUARD_BYTES;
        *end = operand->offset + (operand->bytes / IM_GUARD_BYTES + 2) * IM_GUARD_BYTES;
    }
    return true;
}

static json_t *shape_to_json(const im_shape *shape)
{
    json_t *json = json_array();
    for (size_t i = 0; i < shape->rank; i++) {
        json_array_append_new(json, json_integer(shape->dims[i]));
    }
    return json;
}

static im_shape shape_from_json(const json_t *json)
{
    im_shape shape = {IM_MIN(json_array_size(json), IM_MAX_RANK), {0}};
    for (size_t i = 0; i < shape.rank; i++) {
        shape.dims[i] = json_integer_value(json_array_get(json, i));
    }
    return shape;
}

json_t *im_layout_to_json(const im_layout *layout)
{
    json_t *json = json_pack("{so sI}", "size", shape_to_json(&layout->size), "work_items",
                             (json_int_t)layout->work_items);
    for (size_t i = 0; i < layout->count; i++) {
        const im_operand *operand = &layout->operands[i];
        json_array_append_new(
            im_json_child_array(json, i < layout->input_count ? "inputs" : "outputs"),
            json_pack("{ss ss so}", "name", operand->name, "dtype", im_dtype_name(operand->dtype),
                      "shape", shape_to_json(&operand->shape)));
    }
    return json;
}

static void add_operands(const json_t *list, im_layout *layout)
{
    for (size_t i = 0; i < json_array_size(list) && layout->count < IM_MOST_OPERANDS; i++) {
        const json_t *json = json_array_get(list, i);
        im_operand *operand = &layout->operands[layout->count++];
        snprintf(operand->name, sizeof operand->name, "%s", im_json_text(json, "name", ""));
        operand->dtype = im_dtype_named(im_json_text(json, "dtype", ""));
        operand->shape = shape_from_json(json_object_get(json, "shape"));
    }
}

bool im_layout_from_json(const json_t *json, im_layout *layout, im_error *err)
{
    *layout = (im_layout){.size = shape_from_json(json_object_get(json, "size")),
                          .work_items = (size_t)im_json_int(json, "work_items", 1)};
    add_operands(json_object_get(json, "inputs"), layout);
    layout->input_count = layout->count;
    add_operands(json_object_get(json, "outputs"), layout);
    return im_layout_arrange(layout, err);
}

char *im_size_text(const im_shape *size)
{
    im_buffer text = {0};
    for (size_t i = 0; i < size->rank; i++) {
        im_buffer_separate(&text, "x");
        im_buffer_printf(&text, "%lld", (long long)size->dims[i]);
    }
    return im_buffer_take(&text);
}
