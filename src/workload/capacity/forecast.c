#include "workload/capacity/forecast.h"

#include <math.h>

/* Nearer to saturation, a queue takes longer to settle than any trial lasts. */
static const double MOST_BUSY = 0.98;
static const double TRICKLE_BUSY = 0.001;

enum {
    LEAST_CALLS = 5,
    MOST_SIMULATED = 20000, /* requests of one part */
    HALVINGS = 11,
    MOST_DRAWS = 48,
    MOST_DRAWN = 400000, /* requests in all the draws */
};

im_setting im_setting_as_in(const im_setting *setting, const im_trial *trial)
{
    im_setting view = *setting;
    for (size_t i = 0; i < view.size_count; i++) {
        if (trial->calls[i].count >= IM_MIN(LEAST_CALLS, view.calls[i].count)) {
            view.calls[i] = trial->calls[i];
        }
    }
    return view;
}

double im_setting_saturation(const im_setting *setting)
{
    return 1e9 * (double)(setting->layout.instances * setting->batch_size)
         / fmax(im_times_mean(setting->calls[setting->size_count - 1]), 1);
}

double im_setting_trickle(const im_setting *setting)
{
    return TRICKLE_BUSY * im_setting_saturation(setting) / (double)setting->batch_size;
}

/* `free_ns` is a heap of the times at which the instances are free. */
static void replace_earliest(int64_t *free_ns, size_t count, int64_t later_ns)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && free_ns[child + 1] < free_ns[child];
        if (free_ns[child] >= later_ns) {
            break;
        }
        free_ns[at] = free_ns[child];
    }
    free_ns[at] = later_ns;
}

/* The calls' times are used in the order in which they were measured, so that slow spells stay
 * together. `used` counts them by size, for the lead-in and for the rest. */
static void simulate(const im_setting *setting, size_t lead_in, im_queue *queue,
                     size_t used[2][IM_MOST_BATCH_SHAPES])
{
    int64_t free_ns[IM_MOST_INSTANCES] = {0};
    queue->next = 0;
    for (im_batch batch; im_queue_take(queue, free_ns[0], &batch);) {
        size_t shape = im_queue_shape(queue, batch.size);
        const im_times *calls = &setting->calls[shape];
        size_t call = used[batch.first >= lead_in][shape]++ % calls->count;
        int64_t start_ns = IM_MAX(free_ns[0], batch.ready_ns);
        int64_t end_ns = start_ns + (int64_t)calls->items[call];
        im_queue_served(queue, &batch, start_ns, end_ns, 0);
        replace_earliest(free_ns, setting->layout.instances, end_ns);
    }
}

im_times im_forecast(const im_setting *setting, const im_load *load)
{
    size_t count = IM_MIN(load->count, load->lead_in + MOST_SIMULATED);
    im_queue *queue = im_alloc(1, sizeof *queue + count * sizeof(im_queued));
    queue->count = count;
    queue->batch_size = setting->batch_size;
    queue->batch_wait_ns = setting->batch_wait_ns;
    queue->patience_ns = INT64_MAX;
    for (size_t i = 0; i < setting->size_count; i++) {
        queue->shapes[i].size = setting->sizes[i];
    }
    im_times responses = {.items = im_alloc(load->parts * count, sizeof(double))};
    size_t used[2][IM_MOST_BATCH_SHAPES] = {0};
    for (size_t part = 0; part < load->parts; part++) {
        im_load_write(load, part, queue);
        simulate(setting, load->lead_in, queue, used);
        for (const im_queued *r = queue->requests + load->lead_in; r < queue->requests + count;
             r++) {
            responses.items[responses.count++] = (double)(r->end_ns - r->due_ns);
        }
    }
    free(queue);
    return responses;
}

double im_forecast_strain(const im_setting *setting, const im_load *load, const im_goal *goal)
{
    im_times responses = im_forecast(setting, load);
    double strain = im_goal_strain(goal, responses);
    free(responses.items);
    return strain;
}

static bool holds_at(const im_setting *setting, im_load load, double rate, const im_goal *goal,
                     double most)
{
    load.rate = rate;
    return im_forecast_strain(setting, &load, goal) <= most;
}

double im_forecast_rate(const im_setting *setting, const im_load *load, const im_goal *goal,
                        double most)
{
    double low = im_setting_trickle(setting);
    double high = MOST_BUSY * im_setting_saturation(setting);
    if (!holds_at(setting, *load, low, goal, most)) {
        return 0;
    }
    if (holds_at(setting, *load, high, goal, most)) {
        return high;
    }
    for (int i = 0; i < HALVINGS; i++) {
        double middle = sqrt(low * high);
        *(holds_at(setting, *load, middle, goal, most) ? &low : &high) = middle;
    }
    return low;
}

static void redraw(const im_arrivals *arrivals, size_t draw, im_load *load)
{
    free(load->gaps);
    load->gaps =
        im_load_draw(arrivals, draw, load->parts, load->count - load->lead_in, load->lead_in).gaps;
}

void im_forecast_make_typical(const im_setting *setting, const im_arrivals *arrivals, im_load *load)
{
    size_t draws = IM_MIN(MOST_DRAWS, MOST_DRAWN / (load->parts * load->count));
    if (!im_arrivals_are_random(arrivals) || draws < 2) {
        return;
    }
    double means[MOST_DRAWS];
    double tails[MOST_DRAWS];
    im_trial all = {0};
    for (size_t draw = 0; draw < draws; draw++) {
        redraw(arrivals, draw, load);
        im_trial one = {.response = im_forecast(setting, load)};
        means[draw] = im_times_mean(one.response);
        tails[draw] = im_times_percentile(one.response, 0.99);
        im_trial_add(&all, &one);
        im_trial_free(&one);
    }
    double mean = im_times_mean(all.response);
    double tail = im_times_percentile(all.response, 0.99);
    size_t nearest = 0;
    double least = INFINITY;
    for (size_t draw = 0; draw < draws; draw++) {
        double distance = hypot(log(means[draw] / mean), log(tails[draw] / tail));
        nearest = distance < least ? draw : nearest;
        least = fmin(least, distance);
    }
    redraw(arrivals, nearest, load);
    im_trial_free(&all);
}
