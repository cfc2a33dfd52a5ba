#include "workload/stream/carried.h"

#include "base/str.h"
#include "inputs/states.h"

enum {
    NAMES_LISTED = 8
};

static bool refuse_name(const char *kind, const char *name, const im_port *ports, size_t count,
                        im_error *err)
{
    im_buffer names = {0};
    for (size_t i = 0; i < IM_MIN(count, NAMES_LISTED); i++) {
        im_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", ports[i].name);
    }
    im_error_write(err, "--carry names the %s \"%s\", but it has %s%s; name one of those", kind,
                   name, im_buffer_text(&names), count > NAMES_LISTED ? " and more" : "");
    im_buffer_free(&names);
    return false;
}

static bool take_typed(const im_feeding *feeding, const char *sound, json_t *carried, im_error *err)
{
    const im_signature *signature = feeding->signature;
    const char *input = NULL;
    json_t *output = NULL;
    json_object_foreach (json_object_get(feeding->spec->values, "carry"), input, output) {
        const char *name = json_string_value(output);
        if (!im_ports_find(signature->inputs, signature->input_count, input)) {
            return refuse_name("input", input, signature->inputs, signature->input_count, err);
        }
        if (signature->output_count
            && !im_ports_find(signature->outputs, signature->output_count, name)) {
            return refuse_name("output", name, signature->outputs, signature->output_count, err);
        }
        if (im_str_equal(input, sound)) {
            return im_fail(err, "--carry names \"%s\", which takes the audio; name a state", input);
        }
        json_object_set(carried, input, output);
    }
    return true;
}

/* A cache starts empty. */
static void empty_cache(im_feeding *feeding, const im_study *study)
{
    const char *symbol = study->past ? im_study_symbol(study, study->past) : NULL;
    im_input_request *request = &feeding->request;
    if (symbol && !json_object_get(request->dims, symbol)) {
        request->dims = request->dims ? request->dims : json_object();
        im_json_set_int(request->dims, symbol, 0);
    }
}

bool im_carried_choose(im_feeding *feeding, const im_study *study, const char *sound,
                       json_t *carried, im_error *err)
{
    if (!take_typed(feeding, sound, carried, err)) {
        return false;
    }
    im_states_pair(study, feeding->signature, carried);
    empty_cache(feeding, study);
    for (size_t i = 0; i < study->count; i++) {
        const char *name = study->ports[i].name;
        if (json_object_get(carried, name)) {
            im_request_default(&feeding->request, feeding->signature, i, 0,
                               "a stream starts afresh");
        } else if (im_states_has(study, i)
                   && !im_request_elements(&feeding->request, feeding->signature, i)) {
            return im_fail(err,
                           "\"%s\" is a state, but no one output is its next value; name that with "
                           "--carry %s=OUTPUT, or hold it still with --input %s=0",
                           name, name, name);
        }
    }
    return true;
}

/* A free axis may grow, as a cache does. */
static bool can_take(const im_port *port, const im_tensor *start, const im_tensor *output)
{
    bool can = output->kind == start->kind && output->dtype == start->dtype
            && output->shape.rank == start->shape.rank;
    for (size_t axis = 0; can && port->has_shape && axis < port->shape.rank; axis++) {
        can = port->shape.dims[axis] < 0 || port->shape.dims[axis] == output->shape.dims[axis];
    }
    return can;
}

static bool check_pair(const im_feeding *feeding, const char *input, const char *name,
                       const im_tensors *outputs, im_error *err)
{
    const im_port *port =
        im_ports_find(feeding->signature->inputs, feeding->signature->input_count, input);
    const im_tensor *start = im_tensors_find(feeding->sets.sets, input);
    const im_tensor *output = im_tensors_find(outputs, name);
    if (!output) {
        return im_fail(err, "it gives no output \"%s\"; name another with --carry", name);
    }
    if (can_take(port, start, output)) {
        return true;
    }
    im_buffer given = {0}, taken = {0};
    im_shape_print(&given, &output->shape);
    im_shape_print(&taken, &start->shape);
    im_error_write(
        err,
        "output \"%s\" is %s%s, but input \"%s\" is %s%s; give --carry an output of that "
        "shape",
        name, im_dtype_name(output->dtype), given.data, input, im_dtype_name(start->dtype),
        taken.data);
    im_buffer_free(&given);
    im_buffer_free(&taken);
    return false;
}

bool im_carried_check(const im_feeding *feeding, const im_job *job, const json_t *carried,
                      im_error *err)
{
    im_throwaway t = {job, .limits = feeding->limits};
    im_tensors outputs = {0};
    im_error ignored;
    bool ran = json_object_size(carried) && im_throwaway_call(&t, NULL, NULL, &ignored)
            && im_worker_outputs(t.worker, 0, &outputs, &ignored);
    bool ok = true;
    const char *input = NULL;
    json_t *output = NULL;
    json_object_foreach ((json_t *)carried, input, output) {
        ok = ok && (!ran || check_pair(feeding, input, json_string_value(output), &outputs, err));
    }
    im_tensors_free(&outputs);
    im_throwaway_end(&t);
    return ok;
}
