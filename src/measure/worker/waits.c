#include "measure/worker/waits.h"

#include "host/clock.h"
#include "host/platform.h"

#include <math.h>

enum {
    /* A system call after every short call would slow the next one. A wait that matters is longer
     * than this, and so lies in the longest sample since the last look. */
    LOOK_EVERY_NS = 250000,
    LEAST_WAIT_NS = 20000,
    /* A look that took longer was itself made to wait, and its readings do not belong together. */
    LONGEST_LOOK_NS = 200000,
    MOST_LOOKS = 4,
};

/* Other threads that do less than this share of the work leave the calling one alone. */
static const double IDLE_SHARE = 0.05;

static void read_clocks(im_waits_mark *mark)
{
    mark->cpu_ns = im_clock_thread_cpu_ns();
    mark->at_ns = im_clock_ns();
}

static bool read_all(im_waits_mark *mark)
{
    bool known = true;
    bool quick = false;
    for (int i = 0; known && !quick && i < MOST_LOOKS; i++) {
        int64_t before_ns = im_clock_ns();
        known = im_waiting_of_thread(&mark->waiting);
        read_clocks(mark);
        quick = mark->at_ns - before_ns < LONGEST_LOOK_NS;
    }
    return known;
}

/* A thread that never slept was robbed of all the time that it did not run, by the hypervisor too.
 * One that did sleep is known to have lost only its time in the queue. */
static int64_t taken_ns(const im_waits_mark *from, const im_waits_mark *to, int64_t timed_ns)
{
    int64_t absent_ns = timed_ns - (to->cpu_ns - from->cpu_ns);
    int64_t untimed_ns = to->at_ns - from->at_ns - timed_ns;
    int64_t queued_ns = to->waiting.queued_ns - from->waiting.queued_ns - untimed_ns;
    return to->waiting.sleeps == from->waiting.sleeps ? absent_ns : IM_MIN(absent_ns, queued_ns);
}

/* While the thread keeps its core, that takes one system call. */
static void look(im_waits_watch *watch)
{
    im_waits_mark now = watch->last;
    read_clocks(&now);
    if (now.at_ns - watch->last.at_ns - (now.cpu_ns - watch->last.cpu_ns) >= LEAST_WAIT_NS
        && watch->known && read_all(&now)) {
        int64_t ns = IM_MIN(taken_ns(&watch->last, &now, watch->timed_ns), watch->longest_ns - 1);
        if (ns >= LEAST_WAIT_NS) {
            watch->found->ns[watch->longest] = ns;
        }
    }
    watch->last = now;
    watch->timed_ns = watch->longest_ns = 0;
}

im_waits_watch im_waits_begin(im_waits *found)
{
    im_waits_watch watch = {.found = found};
    if (found) {
        watch.known = im_waiting_of_process(&watch.process_queued_ns);
        watch.known &= read_all(&watch.start);
        watch.process_cpu_ns = im_clock_cpu_ns();
        watch.last = watch.start;
    }
    return watch;
}

void im_waits_skip(im_waits_watch *watch)
{
    if (watch->found) {
        look(watch);
    }
}

void im_waits_after_sample(im_waits_watch *watch, size_t sample, int64_t elapsed_ns)
{
    if (!watch->found) {
        return;
    }
    watch->found->ns[sample] = 0;
    watch->timed_ns += elapsed_ns;
    if (elapsed_ns > watch->longest_ns) {
        watch->longest_ns = elapsed_ns;
        watch->longest = sample;
    }
    if (watch->timed_ns >= LOOK_EVERY_NS) {
        look(watch);
    }
}

void im_waits_end(im_waits_watch *watch)
{
    if (!watch->found) {
        return;
    }
    look(watch);
    double wall_ns = (double)(watch->last.at_ns - watch->start.at_ns);
    double own_ns = (double)(watch->last.cpu_ns - watch->start.cpu_ns);
    double all_ns = (double)(im_clock_cpu_ns() - watch->process_cpu_ns);
    int64_t queued_ns = 0;
    double lost_ns = watch->known && im_waiting_of_process(&queued_ns)
                       ? (double)(queued_ns - watch->process_queued_ns)
                       : wall_ns - own_ns;
    /* Threads that keep every core busy wait only for one another. */
    double unused_ns = wall_ns * (double)im_platform_allowed_cores() - all_ns;
    watch->found->alone = watch->known && all_ns - own_ns <= IDLE_SHARE * fmax(all_ns, wall_ns / 4);
    watch->found->crowding = fmax(0, fmin(lost_ns, unused_ns)) / fmax(wall_ns, 1);
}
