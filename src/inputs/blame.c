#include "inputs/blame.h"

#include <inttypes.h>
#include <math.h>

bool im_size_was_guessed(const im_inputs *inputs, im_axis_id axis)
{
    return inputs->first.sizings[axis].by >= IM_SIZED_BY_KIND;
}

/* Floats seldom make a model fail, unless they are few and so likely to be settings. */
bool im_values_matter(const im_inputs *inputs, size_t input)
{
    return !im_given_has_values(&inputs->given, input)
        && (!im_dtype_is_float(inputs->given.ports[input].dtype)
            || im_shape_count(&inputs->first.shapes[input]) <= 8);
}

bool im_has_guessed_size(const im_inputs *inputs, size_t input)
{
    for (size_t i = 0; i < inputs->first.shapes[input].rank; i++) {
        if (im_size_was_guessed(inputs, IM_AXIS_ID(input, i))) {
            return true;
        }
    }
    return false;
}

static bool has_given_size(const im_inputs *inputs, size_t input)
{
    for (size_t i = 0; i < inputs->first.shapes[input].rank; i++) {
        im_axis_id axis = IM_AXIS_ID(input, i);
        bool lone_batch = inputs->study.axes[axis].kind == IM_AXIS_BATCH
                       && inputs->first.shapes[input].dims[i] == 1;
        if (inputs->first.sizings[axis].by == IM_SIZED_BY_USER && !lone_batch) {
            return true;
        }
    }
    return false;
}

static void suspect(im_blame *blame, size_t input)
{
    bool listed = false;
    if (!blame->sized && has_given_size(blame->inputs, input)) {
        blame->sized = blame->inputs->given.ports[input].name;
    }
    for (size_t i = 0; i < blame->count; i++) {
        listed = listed || blame->suspects[i] == input;
    }
    if (!listed && blame->count < IM_MAX_SUSPECTS
        && (im_values_matter(blame->inputs, input) || im_has_guessed_size(blame->inputs, input))) {
        blame->suspects[blame->count++] = input;
    }
}

im_blame im_blame_find(const im_inputs *inputs, const char *message)
{
    const im_given *given = &inputs->given;
    im_failure_site site = given->hints.graph ? given->hints.locate(given->hints.graph, message)
                                              : (im_failure_site){0};
    im_blame blame = {inputs, site.place, .count = 0};
    for (size_t i = 0; i < site.input_count; i++) {
        suspect(&blame, site.inputs[i]);
    }
    free(site.inputs);
    for (size_t i = 0; i < given->count; i++) {
        suspect(&blame, i);
    }
    return blame;
}

static double greatest_given(const im_inputs *inputs, size_t input)
{
    const im_data *data = im_given_data(&inputs->given, 0, input);
    const im_fill *fill = &inputs->given.wishes[input].fill;
    double greatest = fill->high;
    for (size_t i = 0; i < fill->count; i++) {
        greatest = fmax(greatest, fill->numbers[i]);
    }
    size_t count = data && data->tensor.data && data->tensor.dtype != IM_STRING
                     ? im_shape_count(&data->tensor.shape)
                     : 0;
    for (size_t i = 0; i < count; i++) {
        greatest = fmax(greatest, im_dtype_get(data->tensor.dtype, data->tensor.data, i));
    }
    return greatest;
}

static bool check_indices(const im_inputs *inputs, size_t input, im_error *err)
{
    const im_clue *clue = &inputs->study.clues[input];
    bool looks_up = (clue->role == IM_ROLE_INDEX || clue->role == IM_ROLE_POSITION)
                 && im_size_is_number(clue->extent) && clue->scale == 1
                 && !inputs->study.parts[input].count;
    double last = (double)clue->extent.offset - 1 - clue->offset;
    double greatest = looks_up && im_given_has_values(&inputs->given, input)
                        ? greatest_given(inputs, input)
                        : last;
    return floor(greatest) <= last
        || im_fail(err,
                   "input \"%s\" is given values up to %.15g, but its table ends at %.15g; give "
                   "values in 0..%.15g. The runtime said: %s",
                   inputs->given.ports[input].name, greatest, last, last, err->message);
}

static bool check_limit(const im_inputs *inputs, const im_link *link, im_error *err)
{
    int64_t size = 0;
    if (!im_link_excess(link, inputs->first.shapes)
        || !im_size_evaluate(link->left, inputs->first.shapes, &size)) {
        return true;
    }
    im_buffer names = {0};
    im_study_add_axis_name(&names, &inputs->study, link->left.a);
    if (link->left.b) {
        im_buffer_puts(&names, " with ");
        im_study_add_axis_name(&names, &inputs->study, link->left.b);
    }
    im_error_write(err,
                   "%s needs %" PRId64 " places, but the model has room for %" PRId64
                   "; give a smaller size. The runtime said: %s",
                   names.data, size, link->right.offset, err->message);
    im_buffer_free(&names);
    return false;
}

bool im_blame_clears_user(const im_inputs *inputs, im_error *err)
{
    bool ok = true;
    bool sized = false;
    for (size_t i = 0; ok && i < inputs->given.count; i++) {
        ok = check_indices(inputs, i, err);
        sized = sized || has_given_size(inputs, i);
    }
    for (size_t i = 0; ok && sized && i < inputs->study.link_count; i++) {
        ok = check_limit(inputs, &inputs->study.links[i], err);
    }
    return ok;
}
