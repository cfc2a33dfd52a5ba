#include "workload/model/text/ports.h"

#include "base/str.h"

#include <string.h>

static bool is_segment(const im_port *port)
{
    return strcasestr(port->name, "token_type") || strcasestr(port->name, "segment")
        || strcasestr(port->name, "type_ids");
}

/* Higher is likelier; 0 is not possible. */
static int likeness_to_ids(const im_port *port)
{
    bool possible = port->kind == IM_VALUE_TENSOR
                 && (port->dtype == IM_INT64 || port->dtype == IM_INT32 || !port->dtype)
                 && (!port->has_shape || port->shape.rank == 1 || port->shape.rank == 2);
    if (!possible || is_segment(port) || strcasestr(port->name, "mask")
        || strcasestr(port->name, "position") || strcasestr(port->name, "len")) {
        return 0;
    }
    return im_str_equal(port->name, "input_ids")                            ? 3
         : strcasestr(port->name, "ids") || strcasestr(port->name, "token") ? 2
                                                                            : 1;
}

static bool find_ids(const im_signature *signature, im_port *ids, im_error *err)
{
    int best = signature ? 0 : 1;
    *ids = (im_port){.name = "input_ids"};
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        if (likeness_to_ids(&signature->inputs[i]) > best) {
            best = likeness_to_ids(&signature->inputs[i]);
            *ids = signature->inputs[i];
        }
    }
    return best
        || im_fail(err, "has no input for token ids, such as an int64 \"input_ids\"; leave out "
                        "--tokenizer");
}

/* A model that declares no inputs is given those of a transformer. */
static void find_companions(im_feeding *feeding, bool segmented, im_text_ports *ports)
{
    const im_signature *signature = feeding->signature;
    if (!signature) {
        ports->mask.name = "attention_mask";
        ports->segments.name = segmented ? "token_type_ids" : NULL;
    }
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        const im_port *port = &signature->inputs[i];
        bool alike = !port->has_shape || port->shape.rank == (ports->batch ? 2 : 1);
        if (is_segment(port) && segmented && alike) {
            ports->segments = *port;
        } else if (is_segment(port)) {
            im_request_default(&feeding->request, signature, i, 0, "one text is one segment");
        } else if (ports->pads && alike && strcasestr(port->name, "mask")
                   && (!ports->mask.name || im_str_equal(port->name, "attention_mask"))) {
            ports->mask = *port;
        }
    }
}

bool im_text_ports_find(im_feeding *feeding, bool mixed, bool segmented, im_text_ports *ports,
                        im_error *err)
{
    const im_port *ids = &ports->ids;
    if (!find_ids(feeding->signature, &ports->ids, err)) {
        return false;
    }
    const im_shape *shape = &ids->shape;
    int64_t named = ids->symbols[0] ? im_json_int(feeding->request.dims, ids->symbols[0], 1) : 1;
    ports->batch = (size_t)(shape->rank == 1                    ? 0
                            : feeding->request.batch_size       ? feeding->request.batch_size
                            : shape->rank && shape->dims[0] > 0 ? shape->dims[0]
                                                                : IM_MAX(named, 1));
    ports->length = shape->rank ? (size_t)IM_MAX(shape->dims[shape->rank - 1], 0) : 0;
    ports->pads = mixed && (ports->batch > 1 || ports->length);
    find_companions(feeding, segmented, ports);
    return true;
}

/* A "padding mask" marks what to leave out. */
static double value_for(const im_text_ports *ports, const im_port *port, const im_encoded *row,
                        size_t place)
{
    bool real = place < row->count;
    return port == &ports->ids  ? (real ? row->tokens[place].id : ports->pad_id)
         : port == &ports->mask ? real != (strcasestr(port->name, "pad") != NULL)
         : real                 ? row->tokens[place].segment
                                : 0;
}

static bool fill(const im_text_ports *ports, const im_port *port, const im_encoded *rows,
                 size_t width, im_tensors *set, im_error *err)
{
    const im_shape shape = ports->batch ? (im_shape){2, {(int64_t)ports->batch, (int64_t)width}}
                                        : (im_shape){1, {(int64_t)width}};
    im_tensor *tensor = IM_PUSH(set->items, set->count);
    bool ok =
        im_tensor_create(tensor, port->name, port->dtype ? port->dtype : IM_INT64, &shape, err);
    for (size_t i = 0, count = im_shape_count(&shape); ok && i < count; i++) {
        im_dtype_set(tensor->dtype, tensor->data, i,
                     value_for(ports, port, &rows[i / width], i % width));
    }
    return ok;
}

bool im_text_ports_fill(const im_text_ports *ports, const im_encoded *rows, im_tensors *set,
                        im_error *err)
{
    const im_port *all[] = {&ports->ids, &ports->mask, &ports->segments};
    size_t width = IM_MAX(ports->length, 1);
    for (size_t i = 0; i < IM_MAX(ports->batch, 1); i++) {
        width = IM_MAX(width, rows[i].count);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < IM_COUNT(all); i++) {
        ok = !all[i]->name || fill(ports, all[i], rows, width, set, err);
    }
    return ok;
}
