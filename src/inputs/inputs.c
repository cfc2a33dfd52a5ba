#include "inputs/inputs.h"

#include "base/str.h"
#include "base/units.h"
#include "inputs/layout.h"
#include "inputs/registry.h"
#include "inputs/sets.h"
#include "inputs/survey.h"
#include "inputs/wishes.h"

#include <inttypes.h>

enum {
    USUAL_RANK = 2,
    SMALLEST_PICTURE = 16,
};

static size_t rank_for(const im_inputs *inputs, size_t input)
{
    const im_wish *wish = &inputs->given.wishes[input];
    const im_data *data = im_given_data(&inputs->given, 0, input);
    const im_change *change = im_guess_find(&inputs->guess, IM_CHANGE_RANK, 0);
    if (data || wish->has_shape) {
        return data ? data->tensor.shape.rank : wish->shape.rank;
    }
    if (wish->has_fill && wish->fill.kind == IM_FILL_LIST && !change) {
        return wish->fill.count > 1;
    }
    return change ? (size_t)change->number : USUAL_RANK;
}

static void study_inputs(im_inputs *inputs)
{
    const im_given *given = &inputs->given;
    im_port *ports = im_memdup(given->ports, given->count * sizeof *ports);
    for (size_t i = 0; i < given->count; i++) {
        if (!ports[i].has_shape) {
            ports[i].has_shape = true;
            ports[i].shape.rank = rank_for(inputs, i);
            for (size_t axis = 0; axis < ports[i].shape.rank; axis++) {
                ports[i].shape.dims[axis] = -1;
            }
        }
    }
    im_study_free(&inputs->study);
    inputs->study = im_survey(ports, given->signature, given->hints);
}

static bool check_list(const im_port *port, const im_fill *fill, const im_shape *shape,
                       double count, im_error *err)
{
    bool fits = fill->count <= 1 || (double)fill->count == count
             || (shape->rank && (int64_t)fill->count == shape->dims[shape->rank - 1]);
    return fits
        || im_fail(err,
                   "input \"%s\" holds %.0f values, but --input gives %zu; give one, "
                   "one row, or all",
                   port->name, count, fill->count);
}

static double count_elements(const im_shape *shape)
{
    double count = 1;
    for (size_t i = 0; i < shape->rank; i++) {
        count *= (double)shape->dims[i];
    }
    return count;
}

static bool refuse_size(const im_port *port, const im_shape *shape, double total, double limit,
                        im_error *err)
{
    im_buffer sizes = {0};
    im_shape_print(&sizes, shape);
    im_error_write(err,
                   "with \"%s\" as %s%s the inputs would take %s, and the memory limit is %s; "
                   "give smaller sizes, or raise --max-memory",
                   port->name, im_dtype_name(port->dtype), sizes.data, im_units_bytes(total).text,
                   im_units_bytes(limit).text);
    im_buffer_free(&sizes);
    return false;
}

static im_fill keys_of(const im_inputs *inputs, size_t input)
{
    return (im_fill){IM_FILL_KEYS, .choices = inputs->study.clues[input].categories};
}

/* Adds what the set takes to `total`. */
static bool check_layout(const im_inputs *inputs, const im_layout *layout, double *total,
                         im_error *err)
{
    const im_given *given = &inputs->given;
    double limit = given->request->max_bytes ? (double)given->request->max_bytes : 0x1p46;
    for (size_t i = 0; i < given->count; i++) {
        const im_port *port = &given->ports[i];
        const im_data *data = im_given_data(given, layout->set, i);
        im_fill fill = layout->fills[i];
        double count = count_elements(&layout->shapes[i]);
        double items = port->kind == IM_VALUE_SEQUENCE ? IM_SEQUENCE_ITEMS : 1;
        im_fill keys = keys_of(inputs, i);
        *total += port->key_dtype ? count * im_fill_element_bytes(&keys, port->key_dtype) : 0;
        *total += data ? (double)data->tensor.bytes
                       : items * count * im_fill_element_bytes(&fill, port->dtype);
        if (*total > limit) {
            return refuse_size(port, &layout->shapes[i], *total, limit, err);
        }
        if (given->wishes[i].has_fill && !check_list(port, &fill, &layout->shapes[i], count, err)) {
            return false;
        }
    }
    return true;
}

static int64_t rank_in(const im_guess *guess)
{
    const im_change *change = im_guess_find(guess, IM_CHANGE_RANK, 0);
    return change ? change->number : -1;
}

bool im_inputs_settle(im_inputs *inputs, const im_guess *guess, im_error *err)
{
    bool stale = !inputs->study.ports || rank_in(guess) != rank_in(&inputs->guess);
    inputs->guess = *guess;
    if (stale) {
        study_inputs(inputs);
    }
    double total = 0;
    im_layout_free(&inputs->first);
    bool ok = im_layout_make(inputs, 0, &inputs->first, err)
           && check_layout(inputs, &inputs->first, &total, err);
    for (size_t set = 1; ok && set < inputs->given.set_count; set++) {
        im_layout layout = {0};
        ok =
            im_layout_make(inputs, set, &layout, err) && check_layout(inputs, &layout, &total, err);
        im_layout_free(&layout);
    }
    return ok;
}

static im_axis_id batch_axis(const im_study *study)
{
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        if (study->axes[axis].kind == IM_AXIS_BATCH) {
            return axis;
        }
    }
    return 0;
}

/* A fixed batch is the size that leads every input which has other axes to hold an example. */
static int64_t batch_size_in(const im_inputs *inputs, const im_shape *shapes)
{
    im_axis_id axis = batch_axis(&inputs->study);
    if (axis) {
        return shapes[IM_AXIS_INPUT(axis)].dims[IM_AXIS_POSITION(axis)];
    }
    int64_t leading = 0;
    for (size_t i = 0; i < inputs->study.count; i++) {
        const im_shape *declared = &inputs->study.ports[i].shape;
        bool picture =
            declared->rank == 3 && declared->dims[0] == 3 && shapes[i].dims[1] >= SMALLEST_PICTURE;
        if (declared->rank >= 2) {
            leading = picture || (leading && leading != declared->dims[0]) ? 1 : declared->dims[0];
        }
    }
    return IM_MAX(leading, 1);
}

int64_t im_inputs_batch_size(const im_inputs *inputs)
{
    return batch_size_in(inputs, inputs->first.shapes);
}

/* Every set's layout was checked when the choice was settled. */
int64_t im_inputs_batch_size_of(const im_inputs *inputs, size_t set)
{
    im_layout layout = {0};
    bool ok = im_layout_make(inputs, set, &layout, &(im_error){0});
    int64_t size = ok ? batch_size_in(inputs, layout.shapes) : 1;
    im_layout_free(&layout);
    return size;
}

bool im_inputs_has_noise(const im_inputs *inputs)
{
    bool any = false;
    for (size_t i = 0; i < inputs->given.count; i++) {
        im_fill_kind kind = inputs->first.fills[i].kind;
        any |= !im_given_data(&inputs->given, 0, i) && count_elements(&inputs->first.shapes[i]) > 0
            && kind != IM_FILL_LIST && kind != IM_FILL_COUNTING && kind != IM_FILL_TEXT;
    }
    return any;
}

const char *im_inputs_source(const im_inputs *inputs, size_t set)
{
    const im_data *data = NULL;
    for (size_t i = 0; i < inputs->given.count; i++) {
        const im_data *own = im_given_data(&inputs->given, set, i);
        data = own && (!data || own->tensor.bytes > data->tensor.bytes) ? own : data;
    }
    return data ? data->source : NULL;
}

static void check_batch(im_inputs *inputs)
{
    int64_t asked = inputs->given.request->batch_size;
    if (!asked || asked == im_inputs_batch_size(inputs)) {
        return;
    }
    im_buffer why = {0};
    im_buffer_printf(&why, "--batch-size %" PRId64 ": the model has no free batch dimension",
                     asked);
    if (inputs->given.count) {
        im_buffer_printf(&why, " (\"%s\" is ", inputs->given.ports[0].name);
        im_port_print(&why, &inputs->given.ports[0]);
        im_buffer_putc(&why, ')');
    }
    im_buffer_puts(&why, "; export it with a dynamic one, or leave the flag out");
    im_json_set_text(inputs->given.unused, "--batch-size", why.data);
    im_buffer_free(&why);
}

bool im_inputs_choose(const im_signature *signature, const im_model_file *file,
                      const im_input_request *request, im_inputs **inputs, im_error *err)
{
    im_inputs *made = im_alloc(1, sizeof *made);
    bool ok = im_given_read(signature, im_hints_of(file), request, &made->given, err)
           && im_inputs_settle(made, &(im_guess){0}, err);
    if (ok) {
        check_batch(made);
        ok = request->shared || im_inputs_check_used((const im_inputs *[]){made}, 1, err);
    }
    if (!ok) {
        im_inputs_free(made);
    }
    *inputs = ok ? made : NULL;
    return ok;
}

bool im_inputs_check_used(const im_inputs *const *choices, size_t count, im_error *err)
{
    const char *part = NULL;
    const json_t *why = NULL;
    json_object_foreach (count ? choices[0]->given.unused : NULL, part, why) {
        size_t i = 1;
        while (i < count && json_object_get(choices[i]->given.unused, part)) {
            i++;
        }
        if (i == count) {
            return im_fail(err, "%s", json_string_value(why));
        }
    }
    return true;
}

bool im_inputs_check_batch(const im_inputs *inputs, im_error *err)
{
    const char *why = im_json_text(inputs->given.unused, "--batch-size", NULL);
    return !why || inputs->given.count == 0 || im_fail(err, "%s", why);
}

size_t im_inputs_unused_count(const im_inputs *inputs)
{
    return json_object_size(inputs->given.unused);
}

bool im_inputs_can_borrow(const im_inputs *inputs, size_t input, const im_inputs *lender,
                          size_t lent, const im_shape *shape)
{
    if (input >= inputs->given.count || lent >= lender->given.count) {
        return true;
    }
    if (im_given_has_values(&inputs->given, input)) {
        return im_given_has_values(&lender->given, lent);
    }
    const im_shape *own = &inputs->first.shapes[input];
    bool agrees = true;
    for (size_t i = 0; i < IM_MIN(own->rank, shape->rank); i++) {
        agrees = agrees
              && (inputs->first.sizings[IM_AXIS_ID(input, i)].by != IM_SIZED_BY_USER
                  || own->dims[i] == shape->dims[i]);
    }
    return agrees;
}

size_t im_inputs_set_count(const im_inputs *inputs)
{
    return inputs->given.set_count;
}

static bool make_value(const im_inputs *inputs, const im_layout *layout, size_t input,
                       im_tensor *value, im_error *err)
{
    const im_port *port = &inputs->given.ports[input];
    const im_data *data = im_given_data(&inputs->given, layout->set, input);
    if (data) {
        bool ok = im_tensor_copy(value, &data->tensor, err);
        free(value->name);
        value->name = im_str_copy(port->name);
        return ok;
    }
    im_random random = im_random_named(inputs->given.request->seed + layout->set, port->name);
    im_fill keys = keys_of(inputs, input);
    size_t items = port->kind == IM_VALUE_SEQUENCE ? IM_SEQUENCE_ITEMS
                 : port->kind == IM_VALUE_MAP      ? 2
                                                   : 0;
    if (items) {
        *value =
            (im_tensor){.name = im_str_copy(port->name), .kind = port->kind, .dtype = port->dtype};
    }
    for (size_t i = 0; i < IM_MAX(items, 1); i++) {
        im_tensor *tensor = items ? IM_PUSH(value->items, value->item_count) : value;
        bool is_keys = port->kind == IM_VALUE_MAP && i == 0;
        if (!im_tensor_create(tensor, port->name, is_keys ? port->key_dtype : port->dtype,
                              &layout->shapes[input], err)) {
            return im_error_context(err, "input \"%s\"", port->name);
        }
        im_fill_apply(is_keys ? &keys : &layout->fills[input], &random, tensor);
    }
    return true;
}

bool im_inputs_make(const im_inputs *inputs, size_t set, im_tensors *tensors, im_error *err)
{
    im_layout layout = {0};
    *tensors = (im_tensors){0};
    bool ok = im_layout_make(inputs, set, &layout, err);
    for (size_t i = 0; ok && i < inputs->given.count; i++) {
        ok = make_value(inputs, &layout, i, IM_PUSH(tensors->items, tensors->count), err);
    }
    if (!ok) {
        im_tensors_free(tensors);
    }
    im_layout_free(&layout);
    return ok;
}

bool im_inputs_make_with(im_inputs *inputs, const im_tensors *supplied, im_tensors *tensors,
                         im_error *err)
{
    bool ok = im_given_add_supplied(&inputs->given, supplied, err)
           && im_inputs_make(inputs, inputs->given.set_count - 1, tensors, err);
    im_given_drop_set(&inputs->given);
    return ok;
}

void im_inputs_free(im_inputs *inputs)
{
    if (inputs) {
        im_layout_free(&inputs->first);
        im_study_free(&inputs->study);
        im_given_free(&inputs->given);
        free(inputs);
    }
}
