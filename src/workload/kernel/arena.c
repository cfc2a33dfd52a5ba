#include "workload/kernel/arena.h"

#include "host/pages.h"
#include "host/parallel.h"

#include <openssl/rand.h>
#include <string.h>

enum {
    PAGES_AT_ONCE = 32 << 20
};

im_layout im_arena_room(const im_problem *problem, const im_layout *timed)
{
    im_layout room = {.input_bytes = timed->input_bytes, .output_bytes = timed->output_bytes};
    im_shape sizes[IM_MOST_OTHER_SIZES];
    for (size_t i = im_problem_other_sizes(problem, &timed->size, sizes); i-- > 0;) {
        im_layout other = {0};
        im_problem_layout(problem, &sizes[i], &other, NULL, &(im_error){0});
        room.input_bytes = IM_MAX(room.input_bytes, other.input_bytes);
        room.output_bytes = IM_MAX(room.output_bytes, other.output_bytes);
    }
    return room;
}

static void enlarge_pages(void *data, size_t first, size_t count)
{
    im_pages_make_huge((uint8_t *)data + first, count);
}

static bool create(size_t size, bool read_only, size_t threads, im_shared *area, im_error *err)
{
    bool ok = im_shared_create(size, read_only, area, err);
    im_parallel(threads, ok ? area->size : 0, PAGES_AT_ONCE, enlarge_pages, area->data);
    return ok;
}

bool im_arena_open(const im_layout *room, size_t threads, im_arena *arena, im_error *err)
{
    *arena = (im_arena){.threads = threads};
    return create(room->input_bytes, true, threads, &arena->inputs, err)
        && create(room->output_bytes, false, threads, &arena->outputs, err);
}

bool im_arena_ask(im_worker *worker, const char *step, const im_layout *layout, json_t **reply,
                  im_error *err)
{
    json_t *request = json_pack("{ss}", "do", step);
    if (layout) {
        int64_t seed = 0;
        RAND_bytes((uint8_t *)&seed, sizeof seed);
        im_json_set_int(request, "seed", seed);
        json_object_set_new(request, "layout", im_layout_to_json(layout));
    }
    bool ok = im_worker_control(worker, 0, request, reply, err);
    im_worker_pause(worker);
    json_decref(request);
    return ok;
}

static bool blame_reference(im_error *err)
{
    return im_error_context(err, "the problem's reference failed");
}

bool im_arena_add_reference(im_arena *arena, const im_grading *grading, im_error *err)
{
    if (!create(arena->outputs.size, false, arena->threads, &arena->expected, err)) {
        return false;
    }
    bool ok = im_program_job(&grading->reference, &grading->tools, arena->inputs.descriptor,
                             arena->expected.descriptor, &arena->reference_job, err)
           && im_worker_open(&arena->reference_job, &grading->plan->limits, &arena->reference, err)
           && im_worker_bind(arena->reference, &arena->reference_job, err);
    if (ok) {
        im_worker_pause(arena->reference);
    }
    return ok || blame_reference(err);
}

bool im_arena_run_reference(im_arena *arena, const im_layout *layout, im_error *err)
{
    /* NaN, so that an element that the reference forgets cannot pass for an answer. */
    memset(arena->expected.data, 0xFF, layout->output_bytes);
    const im_calls one = {.samples = 1, .calls_per_sample = 1};
    return ((im_worker_alive(arena->reference) || im_fail(err, "it has ended; mend it first"))
            && im_arena_ask(arena->reference, "prepare", layout, NULL, err)
            && im_worker_call(arena->reference, &one, 0, &(im_timings){0}, err)
            && im_arena_ask(arena->reference, "fetch", NULL, NULL, err))
        || blame_reference(err);
}

im_trial im_arena_trial(const im_arena *arena, const im_problem *problem, const im_layout *layout)
{
    return (im_trial){problem,
                      layout,
                      arena->inputs.data,
                      arena->outputs.data,
                      arena->expected.data,
                      .threads = arena->threads};
}

void im_arena_close(im_arena *arena)
{
    im_worker_close(arena->reference);
    im_job_free(&arena->reference_job);
    im_shared_free(&arena->expected);
    im_shared_free(&arena->outputs);
    im_shared_free(&arena->inputs);
    *arena = (im_arena){0};
}
