#include "workload/model/batches.h"

#include "base/units.h"

enum {
    MOST_TIMED_CALLS = 100000,
    /* The inputs are copied on their way to a worker. */
    COPIES = 4,
};

size_t im_batches_count(const im_feed_rows *rows)
{
    return (rows->count + rows->per_call - 1) / rows->per_call;
}

void im_batches_rows(const im_feed_rows *rows, size_t call, size_t *batch)
{
    size_t last = rows->count - IM_MIN(rows->per_call, rows->count);
    for (size_t i = 0; i < rows->per_call; i++) {
        size_t place = (IM_MIN(call * rows->per_call, last) + i) % rows->count;
        batch[i] = rows->order ? rows->order[place] : place;
    }
}

size_t im_batches_to_time(const im_feeding *feeding, size_t most)
{
    bool all =
        im_spec_given(feeding->spec, "output") || im_spec_given(feeding->spec, "save_inputs");
    return IM_MIN(im_batches_count(&feeding->rows), all ? SIZE_MAX : most);
}

size_t im_batches_middle(size_t part, size_t parts, size_t count)
{
    return (2 * part + 1) * count / (2 * parts);
}

bool im_batches_check_room(const im_feeding *feeding, double bytes, im_error *err)
{
    double most = (double)feeding->request.max_bytes / COPIES;
    return !most || bytes <= most
        || im_fail(err,
                   "the inputs would not fit in memory, as they take over %s; use a smaller "
                   "--batch-size or fewer rows",
                   im_units_bytes(most).text);
}

bool im_batches_supply(im_feeding *feeding, const size_t *calls, size_t count, im_input_sets *sets,
                       im_error *err)
{
    if (count > MOST_TIMED_CALLS) {
        return im_fail(err,
                       "with --output or --save-inputs each of %zu rows would be timed; give "
                       "at most %d of them",
                       feeding->rows.count, MOST_TIMED_CALLS);
    }
    size_t *batch = im_try_alloc(feeding->rows.per_call, sizeof *batch, err);
    double bytes = 0;
    bool ok = batch != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        im_tensors *set = IM_PUSH(sets->sets, sets->count);
        size_t call =
            calls ? calls[i] : im_batches_middle(i, count, im_batches_count(&feeding->rows));
        im_batches_rows(&feeding->rows, call, batch);
        ok = feeding->feed->make_rows(feeding, batch, set, err);
        for (size_t k = 0; k < set->count; k++) {
            bytes += (double)set->items[k].bytes;
        }
        ok = ok && im_batches_check_room(feeding, bytes, err);
    }
    free(batch);
    feeding->request.supplied = sets->sets;
    feeding->request.supplied_count = sets->count;
    feeding->method->whole_passes |= count > 1;
    return ok;
}
