#include "measure/supervisor/rounds.h"

#include "host/clock.h"
#include "measure/supervisor/sizing.h"

enum {
    MOST_ROUNDS = 64,
    /* Given counts are cut into at least this many slices, however short they come out. */
    LEAST_COUNTED_ROUNDS = 4,
};

typedef struct {
    im_runner **runners;
    size_t count;
    size_t *order;
    size_t rounds;
    im_rotation *rotation;
    im_runner *latest; /* still awake and warm, or NULL */
} wave;

static bool can_go_on(const wave *w)
{
    bool any = false;
    for (size_t i = 0; i < w->count; i++) {
        any |= w->runners[i]->worker != NULL;
    }
    return any && !im_limits_interrupted(w->runners[0]->limits);
}

/* As many samples as fill the slowest runner's slice. */
static size_t common_samples(const wave *w)
{
    size_t samples = IM_MAX_SLICE_SAMPLES;
    for (size_t i = 0; i < w->count; i++) {
        if (w->runners[i]->worker) {
            size_t own = im_slice_samples(w->runners[i]);
            samples = IM_MIN(samples, own);
        }
    }
    return samples;
}

/* Cores differ, in kind or in their neighbours, so a lone thread starts on the core on which the
 * slice before it ended. */
static void run_slice(wave *w, im_runner *runner, size_t samples)
{
    bool switches = w->count > 1 && runner != w->latest;
    if (switches && w->latest && w->latest->worker) {
        im_worker_pause(w->latest->worker);
    }
    const im_calls calls = {.untimed = switches ? im_rewarm_calls(runner) : 0,
                            .samples = samples ? samples : im_slice_samples(runner),
                            .calls_per_sample = runner->record->calls_per_sample,
                            .first_set = w->rotation->next_set,
                            .interval_ns = (int64_t)im_pace_ns(runner),
                            .waits = true,
                            .move = switches && w->latest && runner->alone,
                            .core = w->latest ? w->latest->core : 0};
    w->latest = runner;
    im_runner_slice(runner, &calls, w->rotation->round);
}

/* With `samples` 0, each runner takes what fills its own slice. Every second round retraces the one
 * before, so that a steady drift falls on all cases alike. Each begins with the case that ended the
 * last, which saves warming it again. */
static void run_round(wave *w, size_t samples)
{
    bool forwards = w->rounds % 2 == 0;
    if (forwards) {
        size_t kept = w->rounds > 0;
        im_random_shuffle(&w->rotation->random, w->order + kept, w->count - kept);
    }
    for (size_t i = 0; i < w->count && can_go_on(w); i++) {
        im_runner *runner = w->runners[w->order[forwards ? i : w->count - 1 - i]];
        if (runner->worker) {
            run_slice(w, runner, samples);
        }
    }
    w->rounds++;
    w->rotation->round++;
    w->rotation->next_set += samples;
}

static void run_counted(wave *w, size_t calls)
{
    size_t most = w->count > 1 ? (calls + LEAST_COUNTED_ROUNDS - 1) / LEAST_COUNTED_ROUNDS : calls;
    while (calls && can_go_on(w)) {
        size_t samples = common_samples(w);
        samples = IM_MIN(samples, IM_MIN(most, calls));
        run_round(w, samples);
        calls -= samples;
    }
}

static void run_timed(wave *w, double duration_ns)
{
    /* Slices that are compared must go over the same inputs. */
    bool in_step = false;
    for (size_t i = 0; i < w->count; i++) {
        in_step |= w->runners[i]->record->input_set_count > 1;
    }
    double deadline_ns = (double)im_clock_ns() + duration_ns;
    do {
        run_round(w, in_step ? common_samples(w) : 0);
        run_round(w, in_step ? common_samples(w) : 0);
    } while (can_go_on(w) && (double)im_clock_ns() < deadline_ns && w->rounds < MOST_ROUNDS);
}

void im_run_rounds(im_runner **runners, size_t count, size_t calls, double duration_ns,
                   im_rotation *rotation)
{
    wave w = {runners, count, im_alloc(count, sizeof *w.order), 0, rotation, NULL};
    for (size_t i = 0; i < count; i++) {
        w.order[i] = i;
    }
    if (calls) {
        run_counted(&w, calls);
    } else {
        run_timed(&w, duration_ns);
    }
    if (count > 1 && w.latest && w.latest->worker) {
        im_worker_pause(w.latest->worker);
    }
    free(w.order);
}
