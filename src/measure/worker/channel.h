/* The socket between the supervisor and one worker: JSON messages, tensors and raw bytes.
 *
 * The supervisor asks and the worker answers, with "error" alone if it failed.
 *
 *   op       request                 reply
 *   load     "stages", "question"    "grain_ns", "stages" [{"import_ns", "load_ns", "facts"}]
 *   bind     "sets"; then tensors,   nothing
 *            by stage and by set
 *   call     the fields of im_calls  "cpu_ns", "clock_ns", "denormals", "yardstick_ns",
 *                                    "waits", "core", "late_ns"; then the samples
 *   outputs  "stage"                 nothing; then the tensors, or after a question the examples
 *   fed      "stage"                 nothing; then the inputs of a stage that has wires
 *   serve    "queue", "threads"      nothing, once the queue in that descriptor is served
 *   control  "stage", "request"      the runtime's own, and "elapsed_ns"
 */
#pragma once

#include "base/json.h"
#include "format/tensor/tensor.h"

enum {
    IM_CHANNEL_DESCRIPTOR = 3, /* in the worker; a job's shared files follow it */
    IM_MAX_SLICE_SAMPLES = 2048,
};

typedef struct {
    int socket;
    /* Makes the socket non-blocking: called to wait for poll events, and may give up. */
    bool (*wait)(void *context, short events, im_error *err);
    void *context;
    bool closed;                /* by the other side */
    uint64_t most_tensor_bytes; /* a larger one is refused before it is allocated; 0 takes any */
} im_channel;

/* One slice, or a piece of warm-up. */
typedef struct {
    size_t untimed; /* calls made first */
    size_t samples; /* at most IM_MAX_SLICE_SAMPLES */
    size_t calls_per_sample;
    size_t first_set;    /* each sample takes the next set of inputs */
    int64_t interval_ns; /* if not 0, each sample waits for its turn */
    bool yardstick;      /* then time the yardstick; see host/yardstick.h */
    bool waits;          /* find out how long it waited for a core; see waits.h */
    bool move;           /* start on this core */
    int core;
} im_calls;

/* How long a slice's calls waited for a core. */
typedef struct {
    int64_t ns[IM_MAX_SLICE_SAMPLES]; /* of the calling thread, in each sample */
    bool alone;                       /* that thread did all the work */
    double crowding;                  /* of all threads together, over the slice's time */
} im_waits;

json_t *im_calls_to_json(const im_calls *calls);
im_calls im_calls_from_json(const json_t *json);
json_t *im_waits_to_json(const im_waits *waits, size_t samples);
void im_waits_from_json(const json_t *json, size_t samples, im_waits *waits);

bool im_channel_write(im_channel *channel, const void *data, size_t size, im_error *err);
bool im_channel_read(im_channel *channel, void *data, size_t size, im_error *err);

bool im_channel_send(im_channel *channel, const json_t *message, im_error *err);
bool im_channel_receive(im_channel *channel, json_t **message, im_error *err);

bool im_channel_send_tensors(im_channel *channel, const im_tensors *tensors, im_error *err);
/* Checks all that arrives, since a worker runs code that we do not control. */
bool im_channel_receive_tensors(im_channel *channel, im_tensors *tensors, im_error *err);
