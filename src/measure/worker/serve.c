#include "measure/worker/serve.h"

#include "base/str.h"
#include "host/clock.h"
#include "host/platform.h"
#include "host/shared.h"
#include "host/yardstick.h"
#include "measure/worker/instance.h"
#include "measure/worker/loop.h"

#include <stdio.h>

typedef struct {
    im_channel channel;
    im_chain chain;
    im_loop_timings timings;
    im_shared queue;
    /* What follows the reply to the present request. */
    size_t sample_bytes;
    const im_tensors *tensors;
} server;

static bool load(server *s, const json_t *request, json_t *reply, im_error *err)
{
    json_t *stages = json_object_get(request, "stages");
    s->timings.elapsed_ns =
        im_alloc(json_array_size(stages) * IM_MAX_SLICE_SAMPLES, sizeof(int64_t));
    im_json_set_number(reply, "grain_ns", im_clock_grain_ns());
    s->chain.question = (im_question)im_json_int(request, "question", IM_ASK_NOTHING);
    return im_chain_load(&s->chain, stages, im_json_child_array(reply, "stages"), err);
}

static bool bind_inputs(server *s, const json_t *request, json_t *reply, im_error *err)
{
    (void)reply;
    size_t count = (size_t)im_json_int(request, "sets", 1);
    im_tensors **sets = im_alloc(s->chain.stage_count, sizeof(im_tensors *));
    bool ok = true;
    for (size_t stage = 0; stage < s->chain.stage_count; stage++) {
        sets[stage] = im_alloc(count, sizeof(im_tensors));
        for (size_t set = 0; ok && set < count; set++) {
            ok = im_channel_receive_tensors(&s->channel, &sets[stage][set], err);
        }
    }
    /* Whatever is left of the tensors would be read as requests. */
    s->channel.closed |= !ok;
    ok = ok && im_chain_bind(&s->chain, sets, count, err);
    free(sets);
    return ok;
}

static bool call(server *s, const json_t *request, json_t *reply, im_error *err)
{
    im_calls calls = im_calls_from_json(request);
    if (calls.move) {
        im_platform_move_to(calls.core);
    }
    bool ok = im_loop_run(&s->chain, &calls, &s->timings, err);
    im_json_set_int(reply, "clock_ns", im_clock_ns());
    im_json_set_int(reply, "core", im_platform_core());
    im_json_set_int(reply, "cpu_ns", s->timings.cpu_ns);
    json_object_set_new(reply, "denormals", json_boolean(s->timings.denormals));
    if (calls.waits) {
        json_object_set_new(reply, "waits", im_waits_to_json(&s->timings.waits, calls.samples));
    }
    for (size_t i = 0; calls.interval_ns && i < calls.samples; i++) {
        json_array_append_new(im_json_child_array(reply, "late_ns"),
                              json_integer(s->timings.late_ns[i]));
    }
    if (calls.yardstick) {
        im_json_set_number(reply, "yardstick_ns", im_yardstick_glance_ns());
    }
    s->sample_bytes = calls.samples * s->chain.stage_count * sizeof(int64_t);
    return ok;
}

static bool serve_queue(server *s, const json_t *request, json_t *reply, im_error *err)
{
    (void)reply;
    if (!s->queue.data
        && !im_shared_open((int)im_json_int(request, "queue", -1), false, &s->queue, err)) {
        return false;
    }
    im_queue *queue = (im_queue *)(void *)s->queue.data;
    size_t written = queue->flat_out_ns ? 0 : queue->count * sizeof(im_queued);
    im_shared_touch(&(im_shared){.data = s->queue.data, .size = sizeof *queue + written});
    return im_instances_serve(&s->chain, queue, (size_t)im_json_int(request, "threads", 1), err);
}

static bool outputs(server *s, const json_t *request, json_t *reply, im_error *err)
{
    (void)reply;
    const im_chain_stage *stage = &s->chain.stages[im_json_int(request, "stage", 0)];
    const im_runtime *runtime = stage->runtime;
    return (s->chain.question ? runtime->examples : runtime->outputs)(stage->session, &s->tensors,
                                                                      err);
}

static bool fed(server *s, const json_t *request, json_t *reply, im_error *err)
{
    (void)reply, (void)err;
    s->tensors = &s->chain.stages[im_json_int(request, "stage", 0)].fed;
    return true;
}

static bool control(server *s, const json_t *request, json_t *reply, im_error *err)
{
    const im_chain_stage *stage = &s->chain.stages[im_json_int(request, "stage", 0)];
    if (!stage->runtime->control) {
        return im_fail(err, "%s does not support this", stage->runtime->name);
    }
    int64_t start_ns = im_clock_ns();
    bool ok =
        stage->runtime->control(stage->session, json_object_get(request, "request"), reply, err);
    im_json_set_int(reply, "elapsed_ns", im_clock_ns() - start_ns);
    return ok;
}

static bool dispatch(server *s, const json_t *request, json_t *reply, im_error *err)
{
    static const struct {
        const char *name;
        bool (*serve)(server *s, const json_t *request, json_t *reply, im_error *err);
    } operations[] = {
        {"load", load}, {"bind", bind_inputs}, {"call", call},         {"outputs", outputs},
        {"fed", fed},   {"control", control},  {"serve", serve_queue},
    };
    for (size_t i = 0; i < IM_COUNT(operations); i++) {
        if (im_str_equal(operations[i].name, im_json_text(request, "op", NULL))) {
            return operations[i].serve(s, request, reply, err);
        }
    }
    return im_fail(err, "the worker is of another version; rebuild infermeter");
}

static bool answer(server *s, const json_t *request, im_error *err)
{
    json_t *reply = json_object();
    s->sample_bytes = 0;
    s->tensors = NULL;
    bool served = dispatch(s, request, reply, err);
    if (!served) {
        json_object_clear(reply);
        im_json_set_text(reply, "error", err->message);
    }
    bool ok = im_channel_send(&s->channel, reply, err);
    json_decref(reply);
    if (ok && served) {
        ok = im_channel_write(&s->channel, s->timings.elapsed_ns, s->sample_bytes, err)
          && (!s->tensors || im_channel_send_tensors(&s->channel, s->tensors, err));
    }
    return ok && !s->channel.closed;
}

int im_serve(int channel)
{
    server s = {.channel = {.socket = channel}};
    im_error err = {0};
    for (bool ok = true; ok;) {
        json_t *request = NULL;
        ok = im_channel_receive(&s.channel, &request, &err) && answer(&s, request, &err);
        json_decref(request);
    }
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
