#include "workload/model/image/port.h"

#include "inputs/names.h"

static bool is_colour(int64_t size)
{
    return size == 1 || size == 3;
}

/* Where no axis is fixed at 1 or 3, the colours come first unless the last axis is named so. */
static bool read_axes(const im_port *port, im_image_port *found)
{
    static const im_shape usual = {4, {-1, 3, -1, -1}};
    const im_shape *shape = port->has_shape ? &port->shape : &usual;
    if (shape->rank != 3 && shape->rank != 4) {
        return false;
    }
    const int64_t *dims = shape->dims + shape->rank - 3;
    bool last = dims[0] != 3
             && (dims[2] == 3 || (dims[2] == 1 && dims[0] != 1)
                 || im_name_axis_kind(port->symbols[shape->rank - 1]) == IM_AXIS_CHANNELS);
    int64_t channels = dims[last ? 2 : 0];
    *found = (im_image_port){port->name,
                             port->dtype ? port->dtype : IM_FLOAT32,
                             shape->rank == 4 ? shape->dims[0] : 0,
                             channels == 1 ? 1 : 3,
                             last,
                             {dims[last ? 1 : 2], dims[last ? 0 : 1]}};
    return shape->rank == 4 ? is_colour(channels) || channels < 0 : channels == 3;
}

/* Higher is likelier; 0 is not possible. */
static int likeness(const im_port *port, im_image_port *found)
{
    bool possible = port->kind == IM_VALUE_TENSOR && !im_name_suggests(port->name, "mask past")
                 && (im_dtype_is_float(port->dtype) || port->dtype == IM_UINT8 || !port->dtype)
                 && read_axes(port, found);
    return possible ? 1 + (found->channels == 3) + 2 * im_name_suggests(port->name, "pixel im") : 0;
}

bool im_image_port_find(const im_signature *signature, im_image_port *port, im_error *err)
{
    int best = signature ? 0 : likeness(&(im_port){.name = "0"}, port);
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        im_image_port found = {0};
        int score = likeness(&signature->inputs[i], &found);
        *port = score > best ? found : *port;
        best = IM_MAX(best, score);
    }
    return best
        || im_fail(err, "has no input for pictures, which would be floats or uint8 with 1 or 3 "
                        "channels; leave out --images, or give tensors with --inputs");
}

im_shape im_image_port_shape(const im_image_port *port, size_t rows, const im_picture *picture)
{
    im_shape shape = {port->batch != 0, {(int64_t)rows}};
    const size_t sizes[] = {port->channels, picture->height, picture->width, port->channels};
    for (size_t i = 0; i < 3; i++) {
        shape.dims[shape.rank++] = (int64_t)sizes[i + port->channels_last];
    }
    return shape;
}

/* ITU-R BT.601, in the fixed point that Pillow has. */
static uint8_t grey_of(const uint8_t *rgb)
{
    return (uint8_t)((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 0x8000) >> 16);
}

void im_image_port_fill(const im_image_port *port, const im_recipe *recipe,
                        const im_picture *picture, size_t row, im_tensor *tensor)
{
    size_t pixels = picture->width * picture->height;
    for (size_t c = 0; c < port->channels; c++) {
        size_t colour = recipe->reversed ? 2 - c : c;
        for (size_t i = 0; i < pixels; i++) {
            const uint8_t *rgb = picture->rgb + 3 * i;
            double value = port->channels == 1 ? grey_of(rgb) : rgb[colour];
            if (port->dtype != IM_UINT8) {
                value = (value * recipe->scale - recipe->mean[colour]) / recipe->deviation[colour];
            }
            size_t place = port->channels_last ? i * port->channels + c : c * pixels + i;
            im_dtype_set(port->dtype, tensor->data, row * port->channels * pixels + place, value);
        }
    }
}
