#include "workload/model/quality/dataset.h"

#include "base/file.h"
#include "base/str.h"

#include <string.h>

/* A feed that has no rows fills a batch with copies of one. */
static size_t rows_of_call(const im_feeding *maker, size_t call)
{
    const im_feed_rows *rows = &maker->rows;
    return rows->count ? IM_MIN(rows->per_call, rows->count - call * rows->per_call)
         : maker->request.supplied_count && maker->feed
             ? 1
             : (size_t)im_inputs_batch_size_of(maker->choice, call);
}

im_dataset im_dataset_of(im_feeding *maker)
{
    const im_feed_rows *rows = &maker->rows;
    bool from_files = !maker->request.supplied_count && im_inputs_source(maker->choice, 0);
    im_dataset data = {
        .maker = maker,
        .call_count = rows->count ? (rows->count + rows->per_call - 1) / rows->per_call
                                  : im_inputs_set_count(maker->choice),
        .own = rows->count || from_files || maker->origin == IM_FEED_OWN,
        .generated = maker->origin == IM_FEED_NOISE || im_inputs_has_noise(maker->choice)};
    data.starts = im_alloc(data.call_count + 1, sizeof *data.starts);
    for (size_t call = 0; call < data.call_count; call++) {
        data.starts[call + 1] = data.row_count += rows_of_call(maker, call);
    }
    return data;
}

void im_dataset_free(im_dataset *data)
{
    free(data->starts);
    *data = (im_dataset){0};
}

static size_t row_at(const im_dataset *data, size_t place)
{
    return data->maker->rows.order ? data->maker->rows.order[place] : place;
}

bool im_dataset_same(const im_dataset *a, const im_dataset *b)
{
    bool same = a->own && b->own && !a->generated && !b->generated && a->call_count == b->call_count
             && memcmp(a->starts, b->starts, (a->call_count + 1) * sizeof *a->starts) == 0;
    for (size_t i = 0; same && i < a->row_count; i++) {
        same = row_at(a, i) == row_at(b, i);
    }
    return same || a->maker == b->maker;
}

size_t im_dataset_rows_in(const im_dataset *data, size_t call)
{
    return data->starts[call + 1] - data->starts[call];
}

size_t im_dataset_examples_in(const im_dataset *data, size_t call)
{
    const im_feeding *maker = data->maker;
    return maker->rows.count ? maker->rows.per_call
                             : (size_t)im_inputs_batch_size_of(maker->choice, call);
}

size_t im_dataset_row(const im_dataset *data, size_t call, size_t example)
{
    return row_at(data, IM_MIN(data->starts[call] + example, data->starts[call + 1] - 1));
}

/* Takes the rows over. */
static bool make_rows(im_feeding *maker, size_t *rows, im_tensors *tensors, im_error *err)
{
    im_tensors supplied = {0};
    bool ok = maker->feed->make_rows(maker, rows, &supplied, err)
           && im_inputs_make_with(maker->choice, &supplied, tensors, err);
    im_tensors_free(&supplied);
    free(rows);
    return ok;
}

bool im_dataset_make(const im_dataset *data, size_t call, im_tensors *tensors, im_error *err)
{
    im_feeding *maker = data->maker;
    if (!maker->rows.count) {
        return im_inputs_make(maker->choice, call, tensors, err);
    }
    size_t *rows = im_alloc(maker->rows.per_call, sizeof *rows);
    for (size_t i = 0; i < maker->rows.per_call; i++) {
        rows[i] = im_dataset_row(data, call, i);
    }
    return make_rows(maker, rows, tensors, err);
}

bool im_dataset_make_alone(const im_dataset *data, size_t row, im_tensors *tensors, im_error *err)
{
    size_t *rows = im_alloc(data->maker->rows.per_call, sizeof *rows);
    for (size_t i = 0; i < data->maker->rows.per_call; i++) {
        rows[i] = row;
    }
    return make_rows(data->maker, rows, tensors, err);
}

static size_t call_of(const im_dataset *data, size_t row)
{
    size_t low = 0;
    for (size_t high = data->call_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(data->starts[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

char *im_dataset_name_row(const void *data, size_t row)
{
    const im_dataset *d = data;
    const im_feeding *maker = d->maker;
    if (maker->feed && maker->feed->name_row && d->own && maker->request.supplied_count) {
        return maker->feed->name_row(maker, row);
    }
    size_t call = call_of(d, row);
    const char *file =
        d->own && !maker->request.supplied_count ? im_inputs_source(maker->choice, call) : NULL;
    return !file                            ? im_str_format("example %zu", row + 1)
         : im_dataset_rows_in(d, call) == 1 ? im_str_copy(file)
                                            : im_str_format("%s[%zu]", file, row - d->starts[call]);
}

char *im_dataset_name(const im_dataset *data)
{
    const im_input_request *request = &data->maker->request;
    const char *source = im_inputs_source(data->maker->choice, 0);
    const char *first = json_string_value(json_array_get(request->sets, 0));
    size_t paths = json_array_size(request->sets);
    return paths > 1 ? im_str_format("%s and %zu more", first, paths - 1)
                     : im_str_copy(first ? first : source);
}
