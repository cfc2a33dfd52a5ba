#include "workload/model/text/mix.h"

#include "base/random.h"
#include "stats/summary.h"
#include "workload/model/batches.h"

#include <math.h>

enum {
    /* The worker holds all that it is given. */
    MOST_TIMED_ROWS = 1000,
    LEAST_TIMED_CALLS = 20,
};

/* A row or a call. */
typedef struct {
    size_t index;
    double length, tokens;
} item;

void im_text_mix_add(im_text_mix *mix, size_t length)
{
    *IM_PUSH(mix->lengths, mix->count) = (double)length;
    mix->longest = IM_MAX(mix->longest, length);
}

static int by_index(const void *a, const void *b)
{
    size_t left = ((const item *)a)->index, right = ((const item *)b)->index;
    return (left > right) - (left < right);
}

static int longest_first(const void *a, const void *b)
{
    double left = ((const item *)a)->length, right = ((const item *)b)->length;
    return left == right ? by_index(a, b) : left > right ? -1 : 1;
}

static size_t *order_by_length(const im_text_mix *mix)
{
    item *rows = im_alloc(mix->count, sizeof *rows);
    size_t *order = im_alloc(mix->count, sizeof *order);
    for (size_t i = 0; i < mix->count; i++) {
        rows[i] = (item){i, mix->lengths[i], 0};
    }
    qsort(rows, mix->count, sizeof *rows, longest_first);
    for (size_t i = 0; i < mix->count; i++) {
        order[i] = rows[i].index;
    }
    free(rows);
    return order;
}

static item *measure_calls(const im_text_mix *mix, const im_feed_rows *rows)
{
    item *calls = im_alloc(im_batches_count(rows), sizeof *calls);
    size_t *batch = im_alloc(rows->per_call, sizeof *batch);
    for (size_t i = 0; i < im_batches_count(rows); i++) {
        calls[i] = (item){i, (double)IM_MAX(mix->fixed_length, 1), 0};
        im_batches_rows(rows, i, batch);
        for (size_t k = 0; k < rows->per_call; k++) {
            calls[i].length = fmax(calls[i].length, mix->lengths[batch[k]]);
            calls[i].tokens += mix->lengths[batch[k]];
        }
    }
    free(batch);
    return calls;
}

/* A sample is spread evenly over the calls' lengths, so that it costs what they all do. */
static void choose_calls(im_text_mix *mix, const im_feed_rows *rows)
{
    size_t count = im_batches_count(rows);
    item *calls = measure_calls(mix, rows);
    double tokens = 0, places = 0;
    qsort(calls, count, sizeof *calls, longest_first);
    for (size_t i = 0; i < mix->call_count; i++) {
        calls[i] = calls[im_batches_middle(i, mix->call_count, count)];
        tokens += calls[i].tokens;
        places += calls[i].length * (double)rows->per_call;
    }
    qsort(calls, mix->call_count, sizeof *calls, by_index);
    for (size_t i = 0; i < mix->call_count; i++) {
        mix->calls[i] = calls[i].index;
    }
    mix->padding = rows->per_call > 1 || mix->fixed_length ? 1 - tokens / places : 0;
    free(calls);
}

void im_text_mix_plan(im_text_mix *mix, size_t per_call, im_feeding *feeding)
{
    mix->order = im_spec_given(feeding->spec, "sort_by_length") ? order_by_length(mix) : NULL;
    feeding->rows = (im_feed_rows){mix->count, per_call, mix->order};
    mix->call_count = im_batches_to_time(
        feeding, IM_MAX((MOST_TIMED_ROWS + per_call - 1) / per_call, LEAST_TIMED_CALLS));
    mix->timed_rows = IM_MIN(mix->call_count * per_call, mix->count);
    mix->calls = im_alloc(mix->call_count, sizeof *mix->calls);
    choose_calls(mix, &feeding->rows);
    /* A long pass is cut among processes, and their parts must be alike. */
    if (mix->order) {
        im_random random = im_random_named(feeding->request.seed, "batches");
        im_random_shuffle(&random, mix->calls, mix->call_count);
    }
    im_stats_sort(mix->lengths, mix->count);
}

static size_t count_at_limit(const im_text_mix *mix)
{
    size_t full = 0;
    for (size_t i = 0; i < mix->count; i++) {
        full += mix->lengths[i] == (double)mix->limit;
    }
    return full;
}

void im_text_mix_describe(const im_text_mix *mix, im_buffer *out)
{
    im_buffer_puts(out, " (");
    if (mix->timed_rows < mix->count) {
        im_buffer_printf(out, "%zu of %zu rows timed, ", mix->timed_rows, mix->count);
    }
    im_buffer_printf(out, "%.0f to %zu tokens, median %g", mix->lengths[0], mix->longest,
                     im_stats_percentile(mix->lengths, mix->count, 0.5));
    if (count_at_limit(mix)) {
        im_buffer_printf(out, ", %zu at the limit", count_at_limit(mix));
    }
    im_buffer_puts(out, mix->order ? ", sorted)" : ")");
}

json_t *im_text_mix_to_json(const im_text_mix *mix)
{
    return json_pack("{sI sI sf sf sf sf sI}", "rows", (json_int_t)mix->count, "timed_rows",
                     (json_int_t)mix->timed_rows, "min", mix->lengths[0], "p50",
                     im_stats_percentile(mix->lengths, mix->count, 0.5), "p95",
                     im_stats_percentile(mix->lengths, mix->count, 0.95), "max",
                     (double)mix->longest, "at_limit", (json_int_t)count_at_limit(mix));
}

void im_text_mix_free(im_text_mix *mix)
{
    free(mix->lengths);
    free(mix->order);
    free(mix->calls);
    *mix = (im_text_mix){0};
}
