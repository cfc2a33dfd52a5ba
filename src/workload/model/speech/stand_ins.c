#include "workload/model/speech/stand_ins.h"

/* Returns the number of frames, which --dim may have changed. */
static size_t request_shape(im_input_request *request, const im_frame_input *input, size_t frames)
{
    im_shape shape = im_frame_layout_shape(&input->layout, frames);
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const char *symbol = input->port->symbols[axis];
        shape.dims[axis] =
            symbol ? im_json_int(request->dims, symbol, shape.dims[axis]) : shape.dims[axis];
    }
    im_request_add(request, (im_request_part){IM_PART_SHAPE, input->port->name,
                                              "for a window of audio", .shape = shape});
    return (size_t)shape.dims[input->frame_axis];
}

void im_speech_request_stand_ins(im_feeding *feeding, const im_speech_setup *setup)
{
    im_input_request *request = &feeding->request;
    const im_signature *signature = feeding->signature;
    size_t features = (size_t)(setup->features.port - signature->inputs);
    size_t mask = setup->mask.port ? (size_t)(setup->mask.port - signature->inputs) : features;
    if (setup->mask.port) {
        im_request_default(request, signature, mask, 1, "every frame holds audio");
    }
    if (!im_request_sizes(request, signature, features)
        && !im_request_sizes(request, signature, mask)) {
        size_t frames = request_shape(request, &setup->features, setup->frames);
        if (setup->mask.port) {
            request_shape(request, &setup->mask, frames);
        }
    }
}
