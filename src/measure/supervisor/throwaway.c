#include "measure/supervisor/throwaway.h"

bool im_ask(const im_job *job, size_t stage, im_question question, const im_limits *limits,
            im_answer *answer, im_error *err)
{
    im_job alone = *job;
    alone.stages += stage;
    alone.stage_count = 1;
    alone.question = question;
    im_throwaway t = {&alone, .limits = limits};
    bool ok = im_throwaway_load(&t, err);
    const json_t *stages = ok ? json_object_get(im_worker_loaded(t.worker), "stages") : NULL;
    *answer =
        (im_answer){.facts = json_incref(json_object_get(json_array_get(stages, 0), "facts"))};
    if (im_json_flag(json_object_get(answer->facts, "signature"), "examples")) {
        ok = im_worker_outputs(t.worker, 0, &answer->examples, err);
    }
    answer->status = t.worker ? im_worker_status(t.worker) : t.status;
    im_throwaway_end(&t);
    return ok;
}

void im_answer_free(im_answer *answer)
{
    json_decref(answer->facts);
    im_tensors_free(&answer->examples);
    *answer = (im_answer){0};
}

bool im_throwaway_load(im_throwaway *t, im_error *err)
{
    if (t->worker && im_worker_alive(t->worker)) {
        return true;
    }
    im_throwaway_end(t);
    bool ok = im_worker_open(t->job, t->limits, &t->worker, err);
    t->status = im_worker_status(t->worker);
    if (!ok) {
        im_throwaway_end(t);
    }
    return ok;
}

static bool bind_inputs(im_throwaway *t, const im_tensors *inputs, im_error *err)
{
    im_job job = im_job_vary(t->job, NULL);
    const im_input_sets one = {(im_tensors *)inputs, 1};
    if (inputs) {
        job.stages[job.main_stage].inputs = &one;
    }
    bool ok = im_worker_bind(t->worker, &job, err);
    t->bound = ok && !inputs;
    im_job_free(&job);
    return ok;
}

bool im_throwaway_call(im_throwaway *t, const im_tensors *inputs, const im_calls *calls,
                       im_error *err)
{
    const im_calls once = {.samples = 1, .calls_per_sample = 1};
    if (!im_throwaway_load(t, err)) {
        return false;
    }
    bool ok =
        ((t->bound && !inputs) || bind_inputs(t, inputs, err))
        && im_worker_call(t->worker, calls ? calls : &once, t->expected_ns, &(im_timings){0}, err);
    t->status = im_worker_status(t->worker);
    return ok;
}

void im_throwaway_end(im_throwaway *t)
{
    im_worker_close(t->worker);
    t->worker = NULL;
    t->bound = false;
}
