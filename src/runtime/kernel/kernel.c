#include "runtime/kernel/kernel.h"

#include "base/random.h"
#include "base/str.h"
#include "host/confinement.h"
#include "runtime/kernel/backend.h"
#include "runtime/python/host.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Work that is 2% unfinished gets past this many spots once in 150 calls. */
    SPOTS = 256,
    /* Each of these is a transfer of its own. */
    DEVICE_SPOTS = 8,
    COMPARED_AT_ONCE = 4 << 20,
};

/* An element of an output, as it was the moment that the call returned. */
typedef struct {
    size_t operand;
    size_t index;
    uint64_t bits;
} spot;

typedef struct {
    im_harness h;
    bool confined;
    uint64_t device_inputs; /* the copies of the areas on a CUDA device */
    uint64_t device_outputs;
    spot spots[SPOTS];
    size_t spot_count;
} kernel_session;

static size_t width_of(const im_harness *h, size_t operand)
{
    return im_dtype_bits(h->layout.operands[operand].dtype) / 8;
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    static const im_backend *const backends[] = {&im_native_backend, &im_opencl_backend,
                                                 &im_python_backend};
    kernel_session *s = *session = im_alloc(1, sizeof *s);
    im_harness *h = &s->h;
    *h = (im_harness){stage, json_object_get(stage, "params"), .backend = backends[0]};
    for (size_t i = 0; i < IM_COUNT(backends); i++) {
        if (im_str_equal(backends[i]->name, im_json_text(stage, "backend", NULL))) {
            h->backend = backends[i];
        }
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage, "environment"), name, value) {
        setenv(name, json_string_value(value), 1);
    }
    const char *device = im_json_text(h->params, "device", "");
    bool ok = (!im_str_starts(device, "cuda:")
               || im_cuda_open((int)strtol(device + strlen("cuda:"), NULL, 10), &h->cuda, err))
           && im_shared_open(IM_INPUTS_DESCRIPTOR, true, &h->inputs, err)
           && im_shared_open(IM_OUTPUTS_DESCRIPTOR, false, &h->outputs, err)
           && h->backend->start(h, err);
    h->mailbox = (im_mailbox *)h->outputs.data;
    im_shared_touch(&h->inputs);
    im_shared_touch(&h->outputs);
    /* Only now, since a driver may start a privileged helper, and before any code of the user's. */
    s->confined = im_confinement_enter();
    return ok;
}

static void note_fault(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    uint64_t address = (uintptr_t)info->si_addr;
    ssize_t written =
        pwrite(IM_OUTPUTS_DESCRIPTOR, &address, sizeof address, offsetof(im_mailbox, fault));
    (void)written;
    raise(signal_number);
}

static bool load(void *session, im_error *err)
{
    im_harness *h = session;
    const struct sigaction action = {.sa_sigaction = note_fault,
                                     .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    bool ok = h->backend->load(h, err);
    /* After the load, in which a compiler may put in handlers of its own. */
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    return ok;
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    kernel_session *s = session;
    if (!s->confined) {
        json_array_append_new(
            im_json_child_array(facts, "warnings"),
            json_pack("{ss ss}", "code", "unconfined", "message",
                      "this system has no seccomp, so a process that the kernel starts can "
                      "escape the clock; grade untrusted kernels on Linux"));
    }
    bool ok = s->h.backend->describe(&s->h, facts, err);
    if (s->h.cuda) {
        im_json_set_text(im_json_child_object(facts, "runtime"), "device", im_cuda_name(s->h.cuda));
    }
    return ok;
}

static bool bind_nothing(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    (void)session, (void)set, (void)inputs, (void)err;
    return true;
}

/* The first and last elements of each output, which most loops end on, and the rest anywhere. */
static void choose_spots(kernel_session *s, uint64_t seed)
{
    const im_layout *layout = &s->h.layout;
    size_t outputs = layout->count - layout->input_count;
    im_random random = {seed};
    /* A back end with buffers of its own runs no code of the user's on the host. */
    s->spot_count = s->h.backend->read ? 0 : s->h.cuda ? DEVICE_SPOTS : SPOTS;
    for (size_t i = 0; i < s->spot_count; i++) {
        size_t operand = layout->input_count + i % outputs;
        size_t count = im_shape_count(&layout->operands[operand].shape);
        size_t index = i < outputs     ? count - 1
                     : i < 2 * outputs ? 0
                                       : im_random_below(&random, count);
        s->spots[i] = (spot){operand, index, 0};
    }
}

static bool upload_area(im_cuda *cuda, const im_shared *area, size_t used, uint64_t *copy,
                        im_error *err)
{
    return (*copy || im_cuda_allocate(cuda, area->size, copy, err))
        && im_cuda_write(cuda, *copy, area->data, used, err);
}

/* Copies both areas to the device, guards included, and points the places there. */
static bool upload(kernel_session *s, im_error *err)
{
    im_harness *h = &s->h;
    const im_layout *layout = &h->layout;
    bool ok = upload_area(h->cuda, &h->inputs, layout->input_bytes, &s->device_inputs, err)
           && upload_area(h->cuda, &h->outputs, layout->output_bytes, &s->device_outputs, err);
    for (size_t i = 0; i < layout->count; i++) {
        h->places[i] = (i < layout->input_count ? s->device_inputs : s->device_outputs)
                     + layout->operands[i].offset;
    }
    return ok;
}

static bool prepare(kernel_session *s, const json_t *request, json_t *reply, im_error *err)
{
    im_harness *h = &s->h;
    if (!im_layout_from_json(json_object_get(request, "layout"), &h->layout, err)) {
        return false;
    }
    for (size_t i = 0; i < h->layout.count; i++) {
        h->places[i] = (uintptr_t)im_harness_host(h, i);
    }
    choose_spots(s, (uint64_t)im_json_int(request, "seed", 0));
    if (h->cuda && !upload(s, err)) {
        im_json_set_text(reply, "lacking", err->message);
        return true;
    }
    *h->mailbox = (im_mailbox){0, (uintptr_t)h->inputs.data, (uintptr_t)h->outputs.data, {0}};
    memcpy(h->mailbox->results, h->places, sizeof h->places);
    return (!h->backend->bind || h->backend->bind(h, err))
        && (!h->cuda || im_cuda_flush(h->cuda, err));
}

static bool run(void *session, size_t set, im_error *err)
{
    (void)set;
    im_harness *h = session;
    return h->backend->run(h, err) && (!h->cuda || im_cuda_finish(h->cuda, err));
}

static bool read_operand(im_harness *h, size_t operand, int64_t offset, void *into, size_t size,
                         im_error *err)
{
    if (h->backend->read) {
        return h->backend->read(h, operand, offset, into, size, err);
    }
    uint64_t address = h->mailbox->results[operand] + (uint64_t)offset;
    if (h->cuda) {
        return im_cuda_read(h->cuda, address, into, size, err);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): Python gives its result's address as a number */
    memmove(into, (const void *)(uintptr_t)address, size);
    return true;
}

static void returned(void *session)
{
    kernel_session *s = session;
    im_error ignored;
    for (spot *at = s->spots; at < s->spots + s->spot_count; at++) {
        size_t width = width_of(&s->h, at->operand);
        read_operand(&s->h, at->operand, (int64_t)(at->index * width), &at->bits, width, &ignored);
    }
}

static void report_wrong(json_t *reply, char *reason)
{
    im_json_set_text(reply, "wrong", reason);
    free(reason);
}

static bool compare_input(im_harness *h, size_t operand, json_t *reply, im_error *err)
{
    size_t bytes = h->layout.operands[operand].bytes;
    uint8_t *copy = im_alloc(IM_MIN(bytes, COMPARED_AT_ONCE), 1);
    bool ok = true;
    for (size_t done = 0; ok && done < bytes; done += COMPARED_AT_ONCE) {
        size_t size = IM_MIN(bytes - done, COMPARED_AT_ONCE);
        ok = read_operand(h, operand, (int64_t)done, copy, size, err);
        if (ok && memcmp(copy, im_harness_host(h, operand) + done, size) != 0) {
            report_wrong(reply,
                         im_str_format("it wrote to its input %s; inputs must come back unchanged",
                                       h->layout.operands[operand].name));
            break;
        }
    }
    free(copy);
    return ok;
}

static bool fetch(im_harness *h, json_t *reply, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < h->layout.input_count; i++) {
        ok = !(h->cuda || h->backend->read) || compare_input(h, i, reply, err);
    }
    for (size_t i = h->layout.input_count; ok && i < h->layout.count; i++) {
        /* A result that the kernel allocated for itself has no guards. */
        size_t guard = h->mailbox->results[i] == h->places[i] ? IM_GUARD_BYTES : 0;
        ok = read_operand(h, i, -(int64_t)guard, im_harness_host(h, i) - guard,
                          h->layout.operands[i].bytes + 2 * guard, err);
    }
    return ok;
}

static bool remark(im_harness *h, json_t *reply, im_error *err)
{
    return !h->backend->add_remarks || h->backend->add_remarks(h, reply, err);
}

static bool verify(kernel_session *s, json_t *reply, im_error *err)
{
    im_harness *h = &s->h;
    for (const spot *at = s->spots; at < s->spots + s->spot_count; at++) {
        size_t width = width_of(h, at->operand);
        if (memcmp(&at->bits, im_harness_host(h, at->operand) + at->index * width, width) != 0) {
            report_wrong(reply, im_str_format("%s[%zu] had not been written when the call "
                                              "returned; wait for every thread and stream",
                                              h->layout.operands[at->operand].name, at->index));
            break;
        }
    }
    return remark(h, reply, err);
}

static bool control(void *session, const json_t *request, json_t *reply, im_error *err)
{
    const char *step = im_json_text(request, "do", NULL);
    return im_str_equal(step, "prepare") ? prepare(session, request, reply, err)
         : im_str_equal(step, "fetch")   ? fetch(session, reply, err)
         : im_str_equal(step, "verify")  ? verify(session, reply, err)
                                         : remark(session, reply, err);
}

static bool no_outputs(void *session, const im_tensors **outputs, im_error *err)
{
    (void)session, (void)outputs;
    return im_fail(err, "a kernel's outputs are in shared memory; use `infermeter kernel`");
}

#define HARNESS                                                                                    \
    .start = start, .load = load, .describe = describe, .bind = bind_nothing, .run = run,          \
    .returned = returned, .outputs = no_outputs, .control = control

const im_runtime im_kernel = {.name = "kernel", HARNESS};
const im_runtime im_python_kernel = {.name = "python-kernel", .plan = im_python_plan, HARNESS};

static bool start_solution(const json_t *stage, void **session, im_error *err)
{
    im_confinement_enter();
    return im_python_start(stage, session, err);
}

const im_runtime im_python_solution = {
    .name = "python-solution",
    .plan = im_python_plan,
    .start = start_solution,
    .load = im_python_load,
    .describe = im_python_describe,
    .bind = im_python_bind,
    .run = im_python_run,
    .outputs = im_python_outputs,
};
