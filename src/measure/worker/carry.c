#include "measure/worker/carry.h"

#include "runtime/registry.h"
#include "runtime/state.h"

typedef struct {
    const im_runtime *runtime;
    void *session;
    bool wired; /* and so bound within each call */
    im_state *states;
    size_t state_count;
    const im_tensors **sets;
    size_t set_count;
    im_tensors fed; /* views of a set and of the states */
    size_t fed_room;
    size_t step;  /* the set that was last made ready */
    bool has_run; /* since the sets were bound */
    bool carries; /* whether this step gets the states */
} carrier;

static bool start(const json_t *stage, void **session, im_error *err)
{
    carrier *c = *session = im_alloc(1, sizeof *c);
    const json_t *carries = json_object_get(stage, "carries");
    c->runtime = im_runtime_named(im_json_text(stage, "runtime", ""));
    c->wired = json_array_size(json_object_get(stage, "wires")) > 0;
    for (size_t i = 0; i < json_array_size(carries); i++) {
        im_state *state = IM_PUSH(c->states, c->state_count);
        state->output = im_json_text(json_array_get(carries, i), "output", "");
        state->value.name = (char *)im_json_text(json_array_get(carries, i), "input", "");
    }
    return c->runtime->start(stage, &c->session, err);
}

static bool load(void *session, im_error *err)
{
    const carrier *c = session;
    return c->runtime->load(c->session, err);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    const carrier *c = session;
    return c->runtime->describe(c->session, facts, err);
}

/* The inputs keep the order of the first set, which has them all, for models that go by it. */
static bool bind_step(carrier *c, const im_tensors *first, const im_tensors *inputs, im_error *err)
{
    if (c->fed_room < first->count) {
        c->fed_room = first->count;
        c->fed.items = im_realloc(c->fed.items, c->fed_room, sizeof(im_tensor));
    }
    c->fed.count = first->count;
    for (size_t i = 0; i < first->count; i++) {
        const im_tensor *own = im_tensors_find(inputs, first->items[i].name);
        c->fed.items[i] = own ? *own : first->items[i];
    }
    for (size_t i = 0; c->carries && i < c->state_count; i++) {
        im_tensor *view = im_tensors_find(&c->fed, c->states[i].value.name);
        if (!view) {
            return im_fail(err, "there is no input \"%s\" to carry a state into; check its name",
                           c->states[i].value.name);
        }
        *view = c->states[i].value;
    }
    return c->runtime->bind(c->session, 0, &c->fed, err);
}

static bool bind_inputs(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    carrier *c = session;
    if (c->wired) {
        return bind_step(c, inputs, inputs, err);
    }
    *(set < c->set_count ? &c->sets[set] : IM_PUSH(c->sets, c->set_count)) = inputs;
    c->has_run = c->carries = false;
    return true;
}

static bool outputs(void *session, const im_tensors **given, im_error *err)
{
    const carrier *c = session;
    return c->runtime->outputs(c->session, given, err);
}

static bool ready(void *session, size_t set, im_error *err)
{
    carrier *c = session;
    const im_tensors *given = NULL;
    if (set == 0) {
        c->carries = false;
    } else if (c->has_run && set != c->step) {
        c->carries = outputs(c, &given, err)
                  && im_states_take(c->runtime, c->session, given, c->states, c->state_count, err);
        if (!c->carries) {
            return false;
        }
    }
    c->step = set;
    return c->wired || bind_step(c, c->sets[0], c->sets[set], err);
}

static bool run(void *session, size_t set, im_error *err)
{
    (void)set;
    carrier *c = session;
    c->has_run = c->runtime->run(c->session, 0, err);
    return c->has_run;
}

const im_runtime im_carrying = {
    .name = "a model whose state is carried",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_inputs,
    .ready = ready,
    .run = run,
    .outputs = outputs,
};
