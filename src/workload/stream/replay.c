#include "workload/stream/replay.h"

#include "host/platform.h"
#include "inputs/sets.h"
#include "measure/supervisor/throwaway.h"

#include <string.h>

typedef struct {
    im_throwaway worker;
    im_case *record;
    size_t chunks;
    bool keeps;
    im_tensors stacks; /* one for each output; it has no name once it cannot be stacked */
} replay;

static im_shape stacked(const im_tensor *output, size_t chunks)
{
    im_shape shape = {IM_MIN(output->shape.rank + 1, IM_MAX_RANK), {(int64_t)chunks}};
    memcpy(shape.dims + 1, output->shape.dims, (shape.rank - 1) * sizeof *shape.dims);
    return shape;
}

static bool stack(replay *r, size_t chunk, const im_tensor *output, im_tensor *all, im_error *err)
{
    im_shape shape = stacked(output, r->chunks);
    bool dense = output->kind == IM_VALUE_TENSOR && im_dtype_bits(output->dtype) >= 8
              && output->shape.rank < IM_MAX_RANK;
    if (dense && chunk == 0) {
        double bytes = (double)output->bytes * (double)r->chunks;
        uint64_t most = r->worker.limits->max_bytes;
        if (most && bytes > (double)most / 2) {
            return im_fail(err, "\"%s\" would take %s; lower --audio-seconds", output->name,
                           im_units_bytes(bytes).text);
        }
        if (!im_tensor_create(all, output->name, output->dtype, &shape, err)) {
            return false;
        }
    }
    if (dense && all->name && all->dtype == output->dtype && im_shape_equal(&shape, &all->shape)) {
        memcpy((char *)all->data + chunk * output->bytes, output->data, output->bytes);
        return true;
    }
    im_case_warn(
        r->record, "output_not_saved",
        "\"%s\" is not a tensor of one shape throughout, so it cannot be stacked and was not "
        "saved; `infermeter run --save-outputs` saves one call's",
        output->name);
    im_tensor_free(all);
    *all = (im_tensor){0};
    return true;
}

static bool keep_outputs(replay *r, size_t chunk, im_error *err)
{
    im_tensors outputs = {0};
    bool ok = im_worker_outputs(r->worker.worker, 0, &outputs, err);
    while (ok && r->stacks.count < outputs.count) {
        (void)IM_PUSH(r->stacks.items, r->stacks.count);
    }
    for (size_t i = 0; ok && i < outputs.count; i++) {
        ok = stack(r, chunk, &outputs.items[i], &r->stacks.items[i], err);
    }
    im_tensors_free(&outputs);
    return ok;
}

/* Then gives the worker's resident memory. */
static bool play(replay *r, size_t first, size_t end, double *bytes, im_error *err)
{
    bool ok = true;
    while (ok && first < end) {
        const im_calls calls = {.samples = r->keeps ? 1 : IM_MIN(end - first, IM_MAX_SLICE_SAMPLES),
                                .calls_per_sample = 1,
                                .first_set = first};
        r->worker.expected_ns = (double)calls.samples * r->record->summary.mean_ns;
        ok = im_throwaway_call(&r->worker, NULL, &calls, err)
          && (!r->keeps || keep_outputs(r, first, err));
        first += calls.samples;
    }
    *bytes =
        ok ? (double)im_platform_memory_use(im_worker_pid(r->worker.worker)).resident_bytes : 0;
    return ok;
}

static bool save(const im_tensors *stacks, const char *folder, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < stacks->count; i++) {
        ok = !stacks->items[i].name
          || im_inputs_save(folder, &(im_tensors){&stacks->items[i], 1}, 0, 1, err);
    }
    return ok;
}

bool im_stream_replay(const im_job *job, const im_limits *limits, const char *folder,
                      im_case *record, double *growth_bytes, im_error *err)
{
    replay r = {.worker = {job, .limits = limits},
                .record = record,
                .chunks = im_job_set_count(job),
                .keeps = folder != NULL};
    size_t quarter = (r.chunks + 3) / 4;
    double early = 0, late = 0;
    bool ok = play(&r, 0, quarter, &early, err) && play(&r, quarter, r.chunks, &late, err)
           && (save(&r.stacks, folder, err) || im_error_context(err, "--save-outputs"));
    *growth_bytes = late - early;
    im_throwaway_end(&r.worker);
    im_tensors_free(&r.stacks);
    return ok;
}
