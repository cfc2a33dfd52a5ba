#include "format/tensor/request.h"

#include "base/str.h"

#include <stdio.h>
#include <string.h>

void im_request_add(im_input_request *request, im_request_part part)
{
    part.input = im_str_copy(part.input);
    part.text = im_str_copy(part.text);
    part.numbers = part.count ? im_memdup(part.numbers, part.count * sizeof *part.numbers) : NULL;
    *IM_PUSH(request->parts, request->part_count) = part;
}

void im_request_add_shapes(im_input_request *request, const json_t *shapes)
{
    const char *input = NULL;
    const json_t *sizes = NULL;
    json_object_foreach ((json_t *)shapes, input, sizes) {
        im_request_add(request,
                       (im_request_part){IM_PART_SHAPE, input, .shape = im_shape_from_json(sizes)});
    }
}

void im_request_add_typed(im_input_request *request, const im_signature *signature,
                          const char *typed)
{
    char *name = im_str_copy(typed);
    const char *text = typed;
    for (char *sign; (sign = strrchr(name, '='));) {
        *sign = '\0';
        text = typed + (sign - name) + 1;
        if (signature && im_ports_find(signature->inputs, signature->input_count, name)) {
            break;
        }
    }
    im_request_add(request,
                   (im_request_part){im_names_tensor_file(text) ? IM_PART_FILE : IM_PART_TYPED,
                                     text == typed ? NULL : name, .text = text});
    free(name);
}

void im_request_default(im_input_request *request, const im_signature *signature, size_t input,
                        double number, const char *reason)
{
    if (!json_array_size(request->sets) && !im_request_elements(request, signature, input)) {
        im_request_add(request, (im_request_part){IM_PART_LIST, signature->inputs[input].name,
                                                  reason, .numbers = &number, .count = 1});
    }
}

static const im_request_part *find(const im_input_request *request, const im_signature *signature,
                                   size_t input, bool shape)
{
    char position[24];
    snprintf(position, sizeof position, "%zu", input);
    for (size_t i = 0; i < request->part_count; i++) {
        const im_request_part *part = &request->parts[i];
        if ((part->kind == IM_PART_SHAPE) == shape
            && (!part->input || im_str_equal(part->input, signature->inputs[input].name)
                || im_str_equal(part->input, position))) {
            return part;
        }
    }
    return NULL;
}

const im_request_part *im_request_shape(const im_input_request *request,
                                        const im_signature *signature, size_t input)
{
    return find(request, signature, input, true);
}

const im_request_part *im_request_elements(const im_input_request *request,
                                           const im_signature *signature, size_t input)
{
    return find(request, signature, input, false);
}

bool im_request_sizes(const im_input_request *request, const im_signature *signature, size_t input)
{
    const im_request_part *elements = im_request_elements(request, signature, input);
    return json_array_size(request->sets) || im_request_shape(request, signature, input)
        || (elements && elements->kind == IM_PART_FILE);
}

void im_request_free(im_input_request *request)
{
    for (size_t i = 0; i < request->part_count; i++) {
        free((void *)request->parts[i].input);
        free((void *)request->parts[i].text);
        free((void *)request->parts[i].numbers);
    }
    free(request->parts);
    json_decref(request->dims);
    *request = (im_input_request){0};
}

bool im_names_tensor_file(const char *text)
{
    return text
        && (im_str_ends(text, ".npy") || im_str_ends(text, ".npz") || im_str_ends(text, ".pb"));
}
