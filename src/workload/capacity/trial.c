#include "workload/capacity/trial.h"

#include "base/memory.h"
#include "base/random.h"
#include "stats/summary.h"

#include <math.h>

/* Waking late spoils a figure when it adds both this share of it and this much time. */
static const double SPOILING_SHARE = 0.3;
static const double SPOILING_NS = 200e3;

enum {
    MOST_KEPT = 10000,
    /* Fewer late starts are a hiccup of the machine, which any server would have had. */
    LEAST_LATE = 3,
};

static void add_time(im_times *times, double ns)
{
    *IM_PUSH(times->items, times->count) = ns;
}

static void keep(const im_queue *queue, const im_queued *request, im_trial *trial)
{
    double service_ns = (double)(request->end_ns - request->start_ns);
    add_time(&trial->response, (double)(request->end_ns - request->due_ns));
    add_time(&trial->service, service_ns);
    add_time(&trial->late, request->late_ns);
    if (request->call_size) {
        add_time(&trial->calls[im_queue_shape(queue, request->call_size)], service_ns);
    }
}

im_trial im_trial_read(const im_queue *queue, size_t lead_in)
{
    size_t next = queue->next;
    size_t end = IM_MIN(next, queue->count);
    size_t first = lead_in < end ? lead_in : 0;
    im_trial trial = {.served = (double)(end - first), .overrun = queue->overrun};
    im_random random = {0};
    double busy_ns = 0;
    for (const im_queued *r = queue->requests + first; r < queue->requests + end; r++) {
        busy_ns += r->call_size ? (double)(r->end_ns - r->start_ns) : 0;
        if (im_random_uniform(&random) * trial.served < MOST_KEPT) {
            keep(queue, r, &trial);
        }
    }
    if (queue->flat_out_ns) {
        trial.span_ns = busy_ns / (double)queue->instances;
    } else if (end) {
        trial.span_ns = (double)(queue->requests[end - 1].start_ns
                                 - (first ? queue->requests[first - 1].start_ns : 0));
    }
    return trial;
}

static void add_times(im_times *all, im_times part)
{
    for (size_t i = 0; i < part.count; i++) {
        add_time(all, part.items[i]);
    }
}

void im_trial_add(im_trial *all, const im_trial *part)
{
    add_times(&all->response, part->response);
    add_times(&all->service, part->service);
    add_times(&all->late, part->late);
    for (size_t i = 0; i < IM_MOST_BATCH_SHAPES; i++) {
        add_times(&all->calls[i], part->calls[i]);
    }
    all->served += part->served;
    all->span_ns += part->span_ns;
    all->overrun |= part->overrun;
}

double im_trial_rate(const im_trial *trial)
{
    return 1e9 * trial->served / fmax(trial->span_ns, 1);
}

static double spoiling(double with_ns, double without_ns)
{
    double added_ns = with_ns - without_ns;
    return added_ns > fmax(SPOILING_NS, SPOILING_SHARE * with_ns) ? added_ns : 0;
}

double im_trial_spoilt_by_ns(const im_trial *trial)
{
    im_times on_time = {0};
    size_t late = 0;
    for (size_t i = 0; i < trial->response.count; i++) {
        add_time(&on_time, trial->response.items[i] - trial->late.items[i]);
        late += trial->late.items[i] > SPOILING_NS;
    }
    double added_ns = fmax(
        spoiling(im_times_mean(trial->response), im_times_mean(on_time)),
        spoiling(im_times_percentile(trial->response, 0.99), im_times_percentile(on_time, 0.99)));
    free(on_time.items);
    return late >= LEAST_LATE ? added_ns : 0;
}

void im_trial_free(im_trial *trial)
{
    free(trial->response.items);
    free(trial->service.items);
    free(trial->late.items);
    for (size_t i = 0; i < IM_MOST_BATCH_SHAPES; i++) {
        free(trial->calls[i].items);
    }
    *trial = (im_trial){0};
}

double im_times_mean(im_times times)
{
    return im_stats_mean(times.items, times.count);
}

double im_times_percentile(im_times times, double share)
{
    if (!times.count) {
        return NAN;
    }
    double *copy = im_memdup(times.items, times.count * sizeof *copy);
    double ns = im_stats_select(copy, times.count, share);
    free(copy);
    return ns;
}
