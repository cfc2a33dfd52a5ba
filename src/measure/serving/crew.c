#include "measure/serving/crew.h"

#include "base/units.h"
#include "format/registry.h"
#include "host/capacity.h"
#include "host/clock.h"
#include "host/platform.h"
#include "host/shared.h"
#include "measure/supervisor/worker.h"

#include <math.h>

enum {
    /* The supervisor takes a core from an instance whenever it wakes, so it soon does so seldom. */
    FIRST_NAP_NS = 500000,
    LONGEST_NAP_NS = 40000000,
};

typedef struct {
    im_worker *worker;
    im_limits limits; /* it owns their cores */
    bool replied;
} member;

struct im_crew {
    im_job job;
    im_layout layout;
    im_shared memory;
    size_t most_queued;
    member *members;
    size_t count;
    im_status status;
};

bool im_crew_can_share(const im_job *job)
{
    return job->stage_count == 1 && job->stages->runtime->run_shared
        && !json_object_get(job->stages->spec, "carries");
}

static bool blame(im_crew *crew, const member *m)
{
    crew->status = im_worker_status(m->worker);
    return false;
}

static void place(im_crew *crew, const im_cores *cores, const im_limits *limits)
{
    size_t shares = crew->layout.instances * crew->layout.threads <= cores->count ? crew->count : 1;
    for (size_t i = 0; i < crew->count; i++) {
        im_core share = im_cores_share(cores, i % shares, shares);
        im_limits *own = &crew->members[i].limits;
        *own = *limits;
        own->cores = share.cpus;
        own->core_count = share.cpu_count;
    }
}

/* All are watched together, so that one that dies is noticed at once, and none is held up by what
 * it prints. */
static bool await_members(im_crew *crew, size_t first, size_t end, im_error *err)
{
    for (size_t i = first; i < end; i++) {
        crew->members[i].replied = false;
    }
    size_t waiting = end - first;
    for (int64_t nap_ns = FIRST_NAP_NS; waiting; nap_ns = IM_MIN(2 * nap_ns, LONGEST_NAP_NS)) {
        im_clock_sleep_until(im_clock_ns() + nap_ns);
        for (member *m = crew->members + first; m < crew->members + end; m++) {
            if (!m->replied) {
                if (!im_worker_look(m->worker, &m->replied, err)) {
                    return blame(crew, m);
                }
                waiting -= m->replied;
            }
        }
    }
    return true;
}

static bool load_members(im_crew *crew, size_t first, size_t end, im_error *err)
{
    for (member *m = crew->members + first; m < crew->members + end; m++) {
        if (!im_worker_begin(&crew->job, &m->limits, &m->worker, err)) {
            return blame(crew, m);
        }
    }
    bool ok = await_members(crew, first, end, err);
    for (size_t i = 0; ok && i < crew->job.stage_count; i++) {
        ok = !crew->job.stages[i].file || im_model_file_check(crew->job.stages[i].file, err);
    }
    return ok;
}

/* Weights that are mapped from a file will be shared, and do not lessen the free memory. */
static bool check_room(const im_crew *crew, uint64_t free_before, im_error *err)
{
    double left = (double)im_capacity_free_bytes("");
    double peak = (double)im_platform_memory_use(im_worker_pid(crew->members->worker)).peak_bytes;
    double each = fmin(peak, 1.5 * ((double)free_before - left));
    return each * (double)(crew->count - 1) <= left
        || im_fail(err, "%zu instances of %s each would not fit in memory; use fewer --instances",
                   crew->count, im_units_bytes(each).text);
}

bool im_crew_open(const im_job *job, im_layout layout, const im_cores *cores,
                  const im_limits *limits, im_crew **crew, im_error *err)
{
    json_t *changes = json_pack("{sI}", "threads", (json_int_t)layout.threads);
    im_crew *c = *crew = im_alloc(1, sizeof *c);
    *c = (im_crew){.job = im_job_vary(job, changes),
                   .layout = layout,
                   .count = layout.shared ? 1 : layout.instances,
                   .status = IM_STATUS_FAILED};
    json_decref(changes);
    c->members = im_alloc(c->count, sizeof *c->members);
    place(c, cores, limits);
    if (!im_shared_create(sizeof(im_queue) + IM_MOST_QUEUED * sizeof(im_queued), false, &c->memory,
                          err)) {
        return false;
    }
    *IM_PUSH(c->job.descriptors, c->job.descriptor_count) = c->memory.descriptor;
    uint64_t free_before = im_capacity_free_bytes("");
    return load_members(c, 0, 1, err) && check_room(c, free_before, err)
        && load_members(c, 1, c->count, err);
}

im_queue *im_crew_queue(const im_crew *crew)
{
    return (im_queue *)(void *)crew->memory.data;
}

/* Views of the stage's sets of every size, one size after another. */
static im_input_sets join_sets(const im_batch_job *batches, size_t count, size_t stage)
{
    im_input_sets joined = {0};
    for (size_t i = 0; i < count; i++) {
        const im_input_sets *own = batches[i].job->stages[stage].inputs;
        for (size_t set = 0, sets = im_job_set_count(batches[i].job); set < sets; set++) {
            *IM_PUSH(joined.sets, joined.count) =
                own && own->count ? own->sets[set % own->count] : (im_tensors){0};
        }
    }
    return joined;
}

bool im_crew_bind(im_crew *crew, const im_batch_job *batches, size_t count, im_error *err)
{
    for (size_t i = 0, first_set = 0; i < count; i++) {
        size_t sets = im_job_set_count(batches[i].job);
        im_crew_queue(crew)->shapes[i] = (im_batch_shape){batches[i].size, first_set, sets};
        first_set += sets;
    }
    im_input_sets *inputs = im_alloc(crew->job.stage_count, sizeof *inputs);
    for (size_t i = 0; i < crew->job.stage_count; i++) {
        inputs[i] = join_sets(batches, count, i);
        crew->job.stages[i].inputs = &inputs[i];
    }
    bool ok = true;
    for (member *m = crew->members; ok && m < crew->members + crew->count; m++) {
        ok = im_worker_bind(m->worker, &crew->job, err) || blame(crew, m);
    }
    for (size_t i = 0; i < crew->job.stage_count; i++) {
        crew->job.stages[i].inputs = NULL;
        free(inputs[i].sets);
    }
    free(inputs);
    return ok;
}

bool im_crew_serve(im_crew *crew, double expected_ns, im_error *err)
{
    im_queue *queue = im_crew_queue(crew);
    queue->instances = crew->layout.instances;
    queue->arrived = queue->next = 0;
    queue->origin_ns = 0;
    queue->overrun = false;
    int descriptor = IM_CHANNEL_DESCRIPTOR + (int)crew->job.descriptor_count;
    for (member *m = crew->members; m < crew->members + crew->count; m++) {
        if (!im_worker_serve_queue(m->worker, descriptor, queue->instances / crew->count,
                                   expected_ns, err)) {
            return blame(crew, m);
        }
    }
    bool ok = await_members(crew, 0, crew->count, err);
    crew->most_queued = IM_MAX(crew->most_queued, queue->next);
    return ok;
}

im_series im_crew_loading(const im_crew *crew)
{
    const json_t *stages = json_object_get(im_worker_loaded(crew->members->worker), "stages");
    im_series times = {.first_call_ns = NAN};
    for (size_t i = 0; i < json_array_size(stages); i++) {
        times.import_ns += im_json_number(json_array_get(stages, i), "import_ns", 0);
        times.load_ns += im_json_number(json_array_get(stages, i), "load_ns", 0);
    }
    return times;
}

/* Processes of one job map the same files, so the most that one shares stands for all. The queue is
 * ours, and is left out. */
uint64_t im_crew_peak_bytes(const im_crew *crew)
{
    uint64_t own = 0;
    uint64_t most_shared = 0;
    for (size_t i = 0; i < crew->count; i++) {
        pid_t pid = im_worker_pid(crew->members[i].worker);
        uint64_t shared = im_platform_shared_bytes(pid);
        uint64_t peak = im_platform_memory_use(pid).peak_bytes;
        own += peak - IM_MIN(shared, peak);
        most_shared = IM_MAX(most_shared, shared);
    }
    return own + most_shared - IM_MIN(most_shared, crew->most_queued * sizeof(im_queued));
}

im_status im_crew_close(im_crew *crew)
{
    im_status status = crew->status;
    for (size_t i = 0; i < crew->count; i++) {
        im_worker_close(crew->members[i].worker);
        free(crew->members[i].limits.cores);
    }
    im_shared_free(&crew->memory);
    im_job_free(&crew->job);
    free(crew->members);
    free(crew);
    return status;
}
