/* A simulated machine for the real scheduler and analysis to run on. The clock, the workers and the
 * free memory defined here take the place of the real ones in the test that includes this. */
#pragma once

#include "unit.h"

#include "analysis/analysis.h"
#include "base/random.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "measure/supervisor/supervisor.h"
#include "measure/supervisor/worker.h"
#include "runtime/runtime.h"

#include <math.h>

typedef struct {
    double call_ns;
    double slow_start_ns;  /* calls take twice as long for this time after the first */
    double speeding_up;    /* calls get faster by this share each second, for ever */
    size_t crash_after;    /* calls, if not 0 */
    size_t slow_every;     /* one call in so many is slow, if not 0 */
    size_t first_slow_set; /* and so is each input set from this one on, if not 0 */
    double slowness;       /* the factor by which they are */
    double extra_load_ns;
    bool threaded;
} target;

typedef struct {
    double jitter;   /* deviation of each call, as a share */
    double offset;   /* deviation of each process, for its whole life */
    double drift;    /* share by which the machine slows each second */
    double bursts;   /* slow-down during bursts, which fill a third of the time */
    double switched; /* slow-down of the first call after another process ran */
    double cores;    /* slow-down on the second of two cores, one of which each process starts on */
    double crowd;    /* busy programs on each core, which take turns of 3 ms */
} weather;

struct im_worker {
    size_t index;
    double offset;
    double first_call_at;
    size_t calls;
    bool awake;
    bool has_slept;
    int core;
    im_waits waits;
    im_status status;
    json_t *loaded;
    int64_t elapsed_ns[IM_MAX_SLICE_SAMPLES];
};

static struct {
    double now;
    im_random random;
    weather weather;
    const target *targets;
    const im_worker *last_to_run;
    bool in_burst;
    double burst_changes_at;
    double turn_used_ns;
    double crowd_until; /* if not 0 */
    size_t alive, most_alive, awake, most_awake;
    size_t room_for; /* workers, if not 0 */
    size_t untimed_calls;
    size_t uses[4][64]; /* of each input set by each case, once it is warm */
    volatile sig_atomic_t interrupted;
    double interrupt_at;
    double announced_ns, announced_at; /* of an overrun */
    im_input_sets inputs;
} world;

int64_t im_clock_ns(void)
{
    return (int64_t)world.now;
}

double im_capacity_cpu_quota(const char *root)
{
    (void)root;
    return INFINITY;
}

uint64_t im_capacity_free_bytes(const char *root)
{
    (void)root;
    return ((world.room_for ? world.room_for : 1000) - world.alive) * 1000 + 600;
}

double im_capacity_busy_ticks(const char *root)
{
    (void)root;
    /* In ticks of 10 ms. The real time of this process is taken off, and is far less. */
    return world.weather.crowd > 0 ? 1e3 + world.now / 1e7 : NAN;
}

bool im_worker_open(const im_job *job, const im_limits *limits, im_worker **worker, im_error *err)
{
    (void)limits;
    (void)err;
    im_worker *w = *worker = im_alloc(1, sizeof *w);
    w->index = (size_t)im_json_int(job->stages[0].spec, "index", 0);
    w->offset = exp(world.weather.offset * im_random_normal(&world.random));
    w->core = world.weather.cores > 0 ? (int)im_random_below(&world.random, 2) : 0;
    double load_ns = 60e6 + world.targets[w->index].extra_load_ns;
    w->loaded = json_pack("{sf s[{si}]}", "grain_ns", 25.0, "stages", "load_ns", (int)load_ns);
    world.now += load_ns;
    world.alive++;
    world.most_alive = IM_MAX(world.most_alive, world.alive);
    return true;
}

const json_t *im_worker_loaded(const im_worker *worker)
{
    return worker->loaded;
}

bool im_worker_bind(im_worker *worker, const im_job *job, im_error *err)
{
    (void)job;
    (void)err;
    worker->first_call_at = world.now;
    return true;
}

static double simulate_call(im_worker *worker, size_t set)
{
    const target *t = &world.targets[worker->index];
    while (world.now >= world.burst_changes_at) {
        world.in_burst = !world.in_burst;
        world.burst_changes_at -=
            (world.in_burst ? 200e6 : 400e6) * log(1 - im_random_uniform(&world.random));
    }
    double age_ns = world.now - worker->first_call_at;
    bool slow = (t->slow_every && im_random_below(&world.random, t->slow_every) == 0)
             || (t->first_slow_set && set % world.inputs.count >= t->first_slow_set);
    double ns =
        (slow ? t->slowness : 1) * t->call_ns * worker->offset * (age_ns < t->slow_start_ns ? 2 : 1)
        * exp(world.weather.jitter * im_random_normal(&world.random)
              - t->speeding_up * age_ns / 1e9)
        * (1 + world.weather.drift * world.now / 1e9) * (1 + world.weather.bursts * world.in_burst)
        * (1 + world.weather.switched * (world.last_to_run != worker))
        * (1 + world.weather.cores * worker->core);
    world.last_to_run = worker;
    world.now += ns;
    worker->calls++;
    return ns;
}

static double wait_for_turns(double own_ns)
{
    static const double TURN_NS = 3e6;
    world.turn_used_ns += own_ns;
    double turns = floor(world.turn_used_ns / TURN_NS);
    world.turn_used_ns -= turns * TURN_NS;
    bool crowded = world.crowd_until == 0 || world.now < world.crowd_until;
    double ns = crowded ? turns * TURN_NS * world.weather.crowd : 0;
    world.now += ns;
    return ns;
}

bool im_worker_call(im_worker *worker, const im_calls *calls, double expected_ns,
                    im_timings *timings, im_error *err)
{
    (void)expected_ns;
    double start = world.now;
    world.awake += !worker->awake;
    world.most_awake = IM_MAX(world.most_awake, world.awake);
    worker->awake = true;
    worker->core = calls->move ? calls->core : worker->core;
    double waited_ns = 0;
    bool warming = !worker->has_slept;
    world.untimed_calls += calls->untimed;
    for (size_t i = 0; i < calls->untimed; i++) {
        waited_ns += wait_for_turns(simulate_call(worker, 0));
    }
    for (size_t i = 0; i < calls->samples; i++) {
        double ns = 0;
        world.now += (double)calls->interval_ns;
        for (size_t j = 0; j < calls->calls_per_sample; j++) {
            ns += simulate_call(worker, calls->first_set + i);
        }
        worker->waits.ns[i] = (int64_t)wait_for_turns(ns);
        worker->elapsed_ns[i] = (int64_t)ns + worker->waits.ns[i];
        waited_ns += (double)worker->waits.ns[i];
        if (!warming && world.inputs.count && world.inputs.count <= IM_COUNT(*world.uses)) {
            world.uses[worker->index][(calls->first_set + i) % world.inputs.count]++;
        }
    }
    worker->waits.alone = !world.targets[worker->index].threaded;
    worker->waits.crowding = waited_ns / (world.now - start);
    *timings = (im_timings){.elapsed_ns = worker->elapsed_ns,
                            .outside_ns = world.now - start,
                            .waits = calls->waits ? &worker->waits : NULL,
                            .core = worker->core};
    world.interrupted = world.interrupt_at > 0 && world.now > world.interrupt_at;
    size_t limit = world.targets[worker->index].crash_after;
    worker->status = IM_STATUS_CRASHED;
    return !(limit && worker->calls > limit) || im_fail(err, "it crashed");
}

bool im_worker_outputs(im_worker *worker, size_t stage, im_tensors *outputs, im_error *err)
{
    (void)worker;
    (void)stage;
    *outputs = (im_tensors){0};
    return im_tensor_create(IM_PUSH(outputs->items, outputs->count), "y", IM_FLOAT32,
                            &(im_shape){0}, err);
}

bool im_worker_control(im_worker *worker, size_t stage, const json_t *request, json_t **reply,
                       im_error *err)
{
    (void)worker;
    (void)stage;
    (void)request;
    *reply = NULL;
    return im_fail(err, "a simulated worker takes no requests");
}

void im_worker_pause(im_worker *worker)
{
    world.awake -= worker->awake;
    worker->awake = false;
    worker->has_slept = true;
}

bool im_worker_alive(const im_worker *worker)
{
    return worker->status == IM_STATUS_OK;
}

im_status im_worker_status(const im_worker *worker)
{
    return worker->status;
}

uint64_t im_worker_close(im_worker *worker)
{
    im_worker_pause(worker);
    world.alive--;
    /* The next worker may get its address. */
    world.last_to_run = world.last_to_run == worker ? NULL : world.last_to_run;
    json_decref(worker->loaded);
    free(worker);
    return 1000;
}

static void begin(weather conditions, uint64_t seed)
{
    memset(&world, 0, sizeof world);
    world.weather = conditions;
    world.random = im_random_named(seed, "world");
}

static void ignore_progress(void *context, const im_group *group, double share, const char *doing)
{
    (void)context, (void)group, (void)share, (void)doing;
}

static void note_overrun(void *context, const im_group *group, double needed_ns)
{
    (void)context, (void)group;
    world.announced_ns = needed_ns;
    world.announced_at = world.now;
}

static im_group *simulate(const target *targets, size_t count, im_method method)
{
    static const im_runtime simulated = {.name = "simulated"};
    world.targets = targets;
    im_result result = {0};
    im_plan plan = {.result = &result, .method = method, .limits.interrupted = &world.interrupted};
    im_experiment *experiment = im_plan_add_experiment(&plan, "", NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        im_case *record = NULL;
        im_job *job = im_experiment_add_case(experiment, "case", "simulated", NULL, &record);
        job->input_source = 1;
        *IM_PUSH(job->stages, job->stage_count) = (im_job_stage){
            json_pack("{si}", "index", (int)i), .runtime = &simulated, .inputs = &world.inputs};
    }
    im_supervise(&plan, &(im_progress){ignore_progress, NULL, note_overrun});
    im_plan_free(&plan);
    im_group *group = result.groups[0];
    free(result.groups);
    assert_int_equal(world.alive, 0);
    return group;
}
