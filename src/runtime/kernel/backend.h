/* What the kernel runtime shares with its back ends, each of which launches one kind of kernel. */
#pragma once

#include "engine/checker/layout.h"
#include "host/cuda.h"
#include "host/shared.h"

enum {
    /* The builtin "copy" queues this many, so that the time to launch them hardly counts. */
    IM_DEVICE_COPIES = 16
};

typedef struct im_harness im_harness;

/* Those from `bind` on may be NULL, except `run`. */
typedef struct {
    const char *name;
    bool (*start)(im_harness *h, im_error *err);
    bool (*load)(im_harness *h, im_error *err);
    /* Fills in facts["runtime"]. */
    bool (*describe)(im_harness *h, json_t *facts, im_error *err);
    /* Before each call, once the layout and the places are set. */
    bool (*bind)(im_harness *h, im_error *err);
    bool (*run)(im_harness *h, im_error *err);
    /* For one that keeps the tensors in buffers of its own. An offset counts from the operand's
     * first byte, and may lie in a guard. */
    bool (*read)(im_harness *h, size_t operand, int64_t offset, void *into, size_t size,
                 im_error *err);
    bool (*add_remarks)(im_harness *h, json_t *reply, im_error *err);
} im_backend;

struct im_harness {
    const json_t *stage;
    const json_t *params;
    const im_backend *backend;
    void *state;   /* the back end's */
    im_cuda *cuda; /* NULL unless the tensors are on a CUDA device */
    im_shared inputs;
    im_shared outputs;
    im_mailbox *mailbox;
    im_layout layout;
    uint64_t places[IM_MOST_OPERANDS]; /* each operand's address, as the kernel sees it */
};

/* The operand's first byte in the shared memory. */
static inline uint8_t *im_harness_host(const im_harness *h, size_t operand)
{
    const im_shared *area = operand < h->layout.input_count ? &h->inputs : &h->outputs;
    return area->data + h->layout.operands[operand].offset;
}

extern const im_backend im_native_backend;
extern const im_backend im_opencl_backend;
extern const im_backend im_python_backend;
