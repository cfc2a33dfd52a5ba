#include "measure/worker/loop.h"

#include "host/clock.h"
#include "host/denormals.h"
#include "measure/worker/waits.h"

static bool take_sample(im_chain *chain, size_t set, size_t calls, int64_t *elapsed_ns,
                        im_error *err)
{
    int64_t before = im_clock_ns();
    for (size_t stage = 0; stage < chain->stage_count; stage++) {
        for (size_t call = 0; call < calls; call++) {
            if (!im_chain_run(chain, stage, set, err)) {
                return false;
            }
        }
        int64_t after = im_clock_ns();
        elapsed_ns[stage] = after - before;
        before = after;
    }
    const im_chain_stage *last = &chain->stages[chain->stage_count - 1];
    if (last->runtime->returned) {
        last->runtime->returned(last->session);
    }
    return true;
}

static int64_t sum_of(const int64_t *values, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

bool im_loop_run(im_chain *chain, const im_calls *calls, im_loop_timings *timings, im_error *err)
{
    size_t sets = chain->set_count;
    bool ok = true;
    im_waits_watch watch = im_waits_begin(calls->waits ? &timings->waits : NULL);
    /* On the set before the first, as an unbroken run would have been. */
    for (size_t i = 0; ok && i < calls->untimed; i++) {
        size_t set = (calls->first_set + sets - 1) % sets;
        ok =
            im_chain_ready(chain, set, err) && take_sample(chain, set, 1, timings->elapsed_ns, err);
    }
    im_denormals_seen();
    int64_t cpu_before = im_clock_cpu_ns();
    im_waits_skip(&watch);
    int64_t due_ns =
        im_clock_ns() - (timings->overdue_ns > 0 ? timings->overdue_ns + calls->interval_ns : 0);
    for (size_t i = 0; ok && i < calls->samples; i++) {
        if (calls->interval_ns) {
            due_ns += calls->interval_ns;
            im_clock_sleep_until(due_ns);
            timings->late_ns[i] = im_clock_ns() - due_ns;
        }
        size_t set = (calls->first_set + i) % sets;
        ok = im_chain_ready(chain, set, err);
        if (calls->interval_ns || chain->readies) {
            im_waits_skip(&watch);
        }
        int64_t *elapsed_ns = timings->elapsed_ns + i * chain->stage_count;
        ok = ok && take_sample(chain, set, calls->calls_per_sample, elapsed_ns, err);
        im_waits_after_sample(&watch, i, sum_of(elapsed_ns, chain->stage_count));
    }
    if (calls->interval_ns && calls->samples) {
        timings->overdue_ns = im_clock_ns() - (due_ns + calls->interval_ns);
    }
    timings->cpu_ns = im_clock_cpu_ns() - cpu_before;
    timings->denormals = im_denormals_seen();
    im_waits_end(&watch);
    return ok;
}
