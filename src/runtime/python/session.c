/* The worker's side of the host: each function of a runtime calls the like method of a Session of
 * bridge.py. The timed call alone goes straight to the adapter's function. */
#include "runtime/python/host.h"

#include "host/cuda.h"
#include "runtime/python/values.h"

#define METHOD(name, ...) s->py.PyObject_CallMethod(s->bridged, name, __VA_ARGS__)

typedef struct {
    im_py_object *pair; /* which owns the other two */
    im_py_object *function;
    im_py_object *arguments;
} binding;

typedef struct {
    im_py py;
    im_py_object *bridged;
    binding *sets;
    size_t set_count;
    binding empty;
    im_py_object *result;
    im_py_object *plain_type; /* of the last result that left no work to do */
    im_py_object *output_tuple;
    im_tensors outputs;
    bool has_run;
    im_cuda *gpus; /* those in use by the end of the first call */
} py_session;

/* These two take over what a method returned, which is NULL if it raised. */

static bool take_binding(const py_session *s, im_py_object *pair, binding *bound, im_error *err)
{
    if (!im_py_ok(&s->py, pair, err)) {
        return false;
    }
    s->py.Py_DecRef(bound->pair);
    *bound = (binding){pair, s->py.PyTuple_GetItem(pair, 0), s->py.PyTuple_GetItem(pair, 1)};
    return true;
}

static bool take_json(const py_session *s, im_py_object *string, json_t *into, im_error *err)
{
    const char *text = NULL;
    bool ok = im_py_ok(&s->py, string && s->py.PyArg_Parse(string, "s", &text), err);
    json_t *object = ok ? json_loads(text, 0, NULL) : NULL;
    ok = ok
      && (json_object_update(into, object) == 0
          || im_fail(err, "the Python adapter's answer is not a JSON object"));
    json_decref(object);
    s->py.Py_DecRef(string);
    return ok;
}

static void drop_outputs(py_session *s)
{
    if (s->output_tuple) {
        im_tensors_free(&s->outputs);
        s->py.Py_DecRef(s->output_tuple);
        s->output_tuple = NULL;
    }
}

static void drop_result(py_session *s)
{
    drop_outputs(s);
    s->py.Py_DecRef(s->result);
    s->result = NULL;
}

bool im_python_start(const json_t *stage, void **session, im_error *err)
{
    py_session *s = *session = im_alloc(1, sizeof *s);
    if (!im_py_open(&s->py, err)) {
        return false;
    }
    char *text = json_dumps(stage, JSON_COMPACT);
    s->bridged = s->py.PyObject_CallMethod(s->py.bridge, "Session", "s", text);
    free(text);
    return im_py_ok(&s->py, s->bridged, err)
        && take_binding(s, METHOD("bind_nothing", NULL), &s->empty, err);
}

bool im_python_survey(const json_t *stage, im_buffer *line, im_error *err)
{
    py_session s = {0};
    json_t *answer = json_object();
    const char *name = im_json_text(stage, "runtime", "");
    bool ok =
        im_py_open(&s.py, err)
        && take_json(&s, s.py.PyObject_CallMethod(s.py.bridge, "survey", "s", name), answer, err);
    im_buffer_puts(line, im_json_text(answer, "survey", ""));
    json_decref(answer);
    return ok;
}

bool im_python_load(void *session, im_error *err)
{
    const py_session *s = session;
    im_py_object *nothing = METHOD("load", NULL);
    s->py.Py_DecRef(nothing);
    return im_py_ok(&s->py, nothing, err);
}

bool im_python_describe(void *session, json_t *facts, im_error *err)
{
    const py_session *s = session;
    return take_json(s, METHOD("describe", NULL), facts, err);
}

bool im_python_bind(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    py_session *s = session;
    binding *bound = set < s->set_count ? &s->sets[set] : IM_PUSH(s->sets, s->set_count);
    /* It may be a view of inputs that are about to be freed. */
    drop_result(s);
    return take_binding(s, METHOD("bind", "(N)", im_py_wrap(&s->py, inputs)), bound, err);
}

/* A coroutine or a generator has done nothing yet. Python is asked only about a new type. */
static void finish_result(py_session *s)
{
    im_py_object *given = s->result;
    im_py_object *type = s->py.PyObject_Type(given);
    if (type != s->plain_type) {
        s->result = METHOD("finish", "(O)", given);
        if (s->result == given) {
            s->py.Py_DecRef(s->plain_type);
            s->plain_type = type;
            type = NULL;
        }
        s->py.Py_DecRef(given);
    }
    s->py.Py_DecRef(type);
}

/* A result is made and released in every call, as it is in an application. */
static bool call(py_session *s, const binding *bound, im_error *err)
{
    drop_result(s);
    s->result = s->py.PyObject_Call(bound->function, bound->arguments, NULL);
    if (s->result) {
        finish_result(s);
    }
    return im_py_ok(&s->py, s->result, err);
}

/* A function that uses CUDA, through whichever library, returns once its work is queued. */
bool im_python_run(void *session, size_t set, im_error *err)
{
    py_session *s = session;
    bool ok = call(s, &s->sets[set], err);
    if (!s->has_run) {
        s->has_run = true;
        s->gpus = im_cuda_in_use();
    }
    return ok && (!s->gpus || im_cuda_finish(s->gpus, err));
}

bool im_python_run_empty(void *session, im_error *err)
{
    py_session *s = session;
    return call(s, &s->empty, err);
}

static bool take_tensors(py_session *s, im_py_object *tuple, const im_tensors **tensors,
                         im_error *err)
{
    s->output_tuple = tuple;
    *tensors = &s->outputs;
    return im_py_ok(&s->py, tuple, err) && im_py_unwrap(&s->py, tuple, &s->outputs, err);
}

bool im_python_outputs(void *session, const im_tensors **outputs, im_error *err)
{
    py_session *s = session;
    drop_outputs(s);
    return take_tensors(s, METHOD("outputs", "(O)", s->result ? s->result : s->py.none), outputs,
                        err);
}

bool im_python_examples(void *session, const im_tensors **examples, im_error *err)
{
    py_session *s = session;
    return take_tensors(s, METHOD("examples", NULL), examples, err);
}

bool im_python_control(void *session, const json_t *request, json_t *reply, im_error *err)
{
    const py_session *s = session;
    char *text = json_dumps(request, JSON_COMPACT);
    im_py_object *answer = METHOD("control", "sO", text, s->result ? s->result : s->py.none);
    free(text);
    return take_json(s, answer, reply, err);
}

/* Takes over what a method returned, as those above do. */
static bool take_number(const py_session *s, im_py_object *number, uint64_t *value, im_error *err)
{
    unsigned long long parsed = 0;
    bool ok = im_py_ok(&s->py, number && s->py.PyArg_Parse(number, "K", &parsed), err);
    *value = parsed;
    s->py.Py_DecRef(number);
    return ok;
}

static bool read_traits(void *session, im_decoder_traits *traits, im_error *err)
{
    const py_session *s = session;
    im_py_object *fields = METHOD("traits", NULL);
    unsigned long long sizes[3] = {0};
    int rewinds = 0;
    bool ok = im_py_ok(
        &s->py,
        fields && s->py.PyArg_Parse(fields, "(KKpK)", &sizes[0], &sizes[1], &rewinds, &sizes[2]),
        err);
    *traits = (im_decoder_traits){sizes[0], sizes[1], rewinds, sizes[2]};
    s->py.Py_DecRef(fields);
    return ok;
}

static bool truncate_cache(void *session, size_t depth, size_t *kept, im_error *err)
{
    const py_session *s = session;
    uint64_t left = 0;
    bool ok = take_number(s, METHOD("truncate", "n", (ssize_t)depth), &left, err);
    *kept = left;
    return ok;
}

static bool encode(void *session, const im_tensor *source, im_error *err)
{
    const py_session *s = session;
    im_py_object *nothing =
        METHOD("encode", "(N)", im_py_wrap(&s->py, &(im_tensors){(im_tensor *)source, 1}));
    s->py.Py_DecRef(nothing);
    return im_py_ok(&s->py, nothing, err);
}

static bool feed(void *session, const int32_t *ids, size_t count, im_logits_wanted wanted,
                 const float **logits, im_error *err)
{
    const py_session *s = session;
    im_py_object *view =
        s->py.PyMemoryView_FromMemory((char *)ids, (ssize_t)(count * sizeof *ids), IM_PY_WRITABLE);
    im_py_object *address = METHOD("feed", "Ni", view, wanted == IM_ALL_LOGITS);
    bool ok = im_py_ok(&s->py, address && s->py.PyArg_Parse(address, "n", logits), err);
    s->py.Py_DecRef(address);
    return ok;
}

static bool cache_bytes(void *session, uint64_t *bytes, im_error *err)
{
    const py_session *s = session;
    return take_number(s, METHOD("cache_bytes", NULL), bytes, err);
}

const im_decoder im_python_decoder = {read_traits, truncate_cache, encode, feed,
                                      .cache_bytes = cache_bytes};
