/* Kernels that are Python functions, by way of the host and its adapter python_kernel.py. */
#include "host/pages.h"
#include "runtime/kernel/backend.h"
#include "runtime/python/host.h"

enum {
    /* From here on, glibc begins by giving an allocation pages of its own. */
    LARGE_RESULT_BYTES = 128 << 10
};

static bool start(im_harness *h, im_error *err)
{
    return im_python_start(h->stage, &h->state, err);
}

static bool load(im_harness *h, im_error *err)
{
    return im_python_load(h->state, err);
}

static bool describe(im_harness *h, json_t *facts, im_error *err)
{
    return im_python_describe(h->state, facts, err);
}

/* Binding also releases the last result, off the clock. */
static bool bind(im_harness *h, im_error *err)
{
    json_t *request = im_layout_to_json(&h->layout);
    json_t *reply = json_object();
    for (size_t i = 0; i < h->layout.count; i++) {
        json_array_append_new(im_json_child_array(request, "places"),
                              json_integer((json_int_t)h->places[i]));
    }
    im_json_set_int(request, "results", (int64_t)(uintptr_t)h->mailbox->results);
    bool ok = im_python_control(h->state, request, reply, err)
           && im_python_bind(h->state, 0, &(im_tensors){0}, err);
    /* Whether a large result gets fresh pages or those of an earlier one would depend on chance,
     * and can double a call's time. This way it always gets fresh ones. */
    if (!h->cuda && h->layout.operands[h->layout.input_count].bytes >= LARGE_RESULT_BYTES) {
        im_pages_trim_heap();
    }
    json_decref(reply);
    json_decref(request);
    return ok;
}

static bool run(im_harness *h, im_error *err)
{
    return im_python_run(h->state, 0, err);
}

static bool add_remarks(im_harness *h, json_t *reply, im_error *err)
{
    json_t *request = json_object();
    bool ok = im_python_control(h->state, request, reply, err);
    json_decref(request);
    return ok;
}

const im_backend im_python_backend = {
    "python", start, load, describe, .bind = bind, .run = run, .add_remarks = add_remarks};
