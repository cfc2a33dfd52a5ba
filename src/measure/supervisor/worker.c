#include "measure/supervisor/worker.h"

#include "host/clock.h"
#include "host/lifeline.h"
#include "host/temporary.h"
#include "measure/supervisor/child.h"

struct im_worker {
    im_child child;
    im_lifeline lifeline;
    pid_t started_as;
    json_t *loaded;
    json_t *late_ns;
    size_t stage_count;
    int64_t *elapsed_ns;
    im_waits waits;
};

static bool send_request(im_worker *worker, json_t *request, double expected_ns, im_error *err)
{
    im_child_expect(&worker->child, expected_ns);
    bool ok = im_channel_send(&worker->child.channel, request, err);
    json_decref(request);
    return ok || im_child_explain(&worker->child, err);
}

/* `reply` may be NULL. */
static bool await_reply(im_worker *worker, json_t **reply, im_error *err)
{
    json_t *message = NULL;
    if (!im_channel_receive(&worker->child.channel, &message, err)) {
        return im_child_explain(&worker->child, err);
    }
    const char *error = im_json_text(message, "error", NULL);
    bool ok = !error || im_fail(err, "%s", error);
    if (ok && reply) {
        *reply = json_incref(message);
    }
    json_decref(message);
    return ok;
}

/* The lifeline follows the job's own descriptors. */
static bool start(im_worker *worker, const im_job *job, const im_limits *limits, im_error *err)
{
    im_job tied = *job;
    tied.descriptors = im_alloc(job->descriptor_count + 1, sizeof *tied.descriptors);
    for (size_t i = 0; i < job->descriptor_count; i++) {
        tied.descriptors[i] = job->descriptors[i];
    }
    if (im_lifeline_open(&worker->lifeline)) {
        tied.descriptors[tied.descriptor_count++] = worker->lifeline.theirs;
    }
    bool ok = im_child_start(&worker->child, &tied, limits, err);
    worker->started_as = worker->child.pid;
    im_lifeline_tie(&worker->lifeline, worker->child.pid);
    free(tied.descriptors);
    return ok;
}

bool im_worker_begin(const im_job *job, const im_limits *limits, im_worker **worker, im_error *err)
{
    im_worker *w = *worker = im_alloc(1, sizeof *w);
    w->stage_count = job->stage_count;
    w->elapsed_ns = im_alloc(job->stage_count * IM_MAX_SLICE_SAMPLES, sizeof *w->elapsed_ns);
    if (!start(w, job, job->limits ? job->limits : limits, err)) {
        return false;
    }
    json_t *request = json_pack("{ss si}", "op", "load", "question", (int)job->question);
    for (size_t i = 0; i < job->stage_count; i++) {
        json_array_append(im_json_child_array(request, "stages"), job->stages[i].spec);
    }
    return send_request(w, request, 0, err);
}

/* The first reply is that to "load". */
static bool take_reply(im_worker *worker, im_error *err)
{
    return await_reply(worker, worker->loaded ? NULL : &worker->loaded, err)
        && im_child_check_memory(&worker->child, err);
}

bool im_worker_open(const im_job *job, const im_limits *limits, im_worker **worker, im_error *err)
{
    return im_worker_begin(job, limits, worker, err) && take_reply(*worker, err);
}

bool im_worker_serve_queue(im_worker *worker, int descriptor, size_t threads, double expected_ns,
                           im_error *err)
{
    return send_request(
        worker,
        json_pack("{ss si si}", "op", "serve", "queue", descriptor, "threads", (int)threads),
        expected_ns, err);
}

bool im_worker_look(im_worker *worker, bool *replied, im_error *err)
{
    return (im_child_look(&worker->child, replied, err) || im_child_explain(&worker->child, err))
        && (!*replied || take_reply(worker, err));
}

const json_t *im_worker_loaded(const im_worker *worker)
{
    return worker->loaded;
}

/* A worker's memory is reported, so it gets no copy of what a wire will bring. An absent value
 * keeps the input's place. */
static bool send_set(im_worker *worker, const im_job_stage *stage, size_t set, im_error *err)
{
    const im_input_sets *inputs = stage->inputs;
    im_tensors sent = inputs && inputs->count ? inputs->sets[set % inputs->count] : (im_tensors){0};
    const im_tensor *own = sent.items;
    sent.items = im_alloc(sent.count, sizeof *sent.items);
    for (size_t i = 0; i < sent.count; i++) {
        const im_tensor absent = {.name = own[i].name, .kind = IM_VALUE_NONE};
        sent.items[i] = im_job_is_wired(stage, own[i].name) ? absent : own[i];
    }
    bool ok = im_channel_send_tensors(&worker->child.channel, &sent, err);
    free(sent.items);
    return ok || im_child_explain(&worker->child, err);
}

bool im_worker_bind(im_worker *worker, const im_job *job, im_error *err)
{
    size_t count = im_job_set_count(job);
    bool ok =
        send_request(worker, json_pack("{ss sI}", "op", "bind", "sets", (json_int_t)count), 0, err);
    for (size_t stage = 0; ok && stage < job->stage_count; stage++) {
        for (size_t set = 0; ok && set < count; set++) {
            ok = send_set(worker, &job->stages[stage], set, err);
        }
    }
    return ok && await_reply(worker, NULL, err);
}

/* The deadline covers a whole slice, so a call that outlasts the timeout may still return. */
static bool check_samples(im_worker *worker, const im_calls *calls, im_error *err)
{
    double limit_ns = worker->child.limits->timeout_ns * (double)calls->calls_per_sample;
    for (size_t i = 0; i < calls->samples * worker->stage_count; i++) {
        if (worker->elapsed_ns[i] < 0) {
            return im_fail(err, "the worker reported a negative time");
        }
        if ((double)worker->elapsed_ns[i] > limit_ns) {
            return im_child_time_out(&worker->child, err);
        }
    }
    return true;
}

bool im_worker_call(im_worker *worker, const im_calls *calls, double expected_ns,
                    im_timings *timings, im_error *err)
{
    json_t *reply = NULL;
    size_t bytes = calls->samples * worker->stage_count * sizeof *worker->elapsed_ns;
    int64_t start_ns = im_clock_ns();
    bool ok = send_request(worker, im_calls_to_json(calls), 2 * expected_ns, err)
           && await_reply(worker, &reply, err)
           && (im_channel_read(&worker->child.channel, worker->elapsed_ns, bytes, err)
               || im_child_explain(&worker->child, err));
    json_decref(worker->late_ns);
    worker->late_ns = json_incref(json_object_get(reply, "late_ns"));
    *timings = (im_timings){worker->elapsed_ns,
                            im_json_number(reply, "cpu_ns", 0),
                            (double)(im_clock_ns() - start_ns),
                            im_json_flag(reply, "denormals"),
                            im_json_number(reply, "yardstick_ns", 0),
                            im_json_int(reply, "clock_ns", 0),
                            calls->waits ? &worker->waits : NULL,
                            (int)im_json_int(reply, "core", -1),
                            worker->late_ns};
    im_waits_from_json(json_object_get(reply, "waits"), calls->samples, &worker->waits);
    json_decref(reply);
    return ok && check_samples(worker, calls, err) && im_child_check_memory(&worker->child, err);
}

static bool fetch(im_worker *worker, const char *op, size_t stage, im_tensors *tensors,
                  im_error *err)
{
    *tensors = (im_tensors){0};
    worker->child.channel.most_tensor_bytes = worker->child.limits->max_bytes;
    return send_request(worker, json_pack("{ss sI}", "op", op, "stage", (json_int_t)stage), 0, err)
        && await_reply(worker, NULL, err)
        && (im_channel_receive_tensors(&worker->child.channel, tensors, err)
            || im_child_explain(&worker->child, err));
}

bool im_worker_outputs(im_worker *worker, size_t stage, im_tensors *outputs, im_error *err)
{
    return fetch(worker, "outputs", stage, outputs, err);
}

bool im_worker_fed(im_worker *worker, size_t stage, im_tensors *inputs, im_error *err)
{
    return fetch(worker, "fed", stage, inputs, err);
}

bool im_worker_control(im_worker *worker, size_t stage, const json_t *request, json_t **reply,
                       im_error *err)
{
    json_t *message = json_pack("{ss sI so}", "op", "control", "stage", (json_int_t)stage,
                                "request", json_deep_copy(request));
    return send_request(worker, message, 0, err) && await_reply(worker, reply, err);
}

void im_worker_pause(im_worker *worker)
{
    im_child_stop(&worker->child);
}

bool im_worker_alive(const im_worker *worker)
{
    return worker->child.pid != 0;
}

pid_t im_worker_pid(const im_worker *worker)
{
    return worker->child.pid;
}

im_status im_worker_status(const im_worker *worker)
{
    return worker->child.status;
}

uint64_t im_worker_close(im_worker *worker)
{
    if (!worker) {
        return 0;
    }
    im_child_end(&worker->child);
    im_lifeline_close(&worker->lifeline);
    im_temporary_clear_after(worker->started_as);
    uint64_t peak_bytes = worker->child.peak_bytes;
    json_decref(worker->loaded);
    json_decref(worker->late_ns);
    free(worker->elapsed_ns);
    free(worker);
    return peak_bytes;
}
