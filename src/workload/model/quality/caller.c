#include "workload/model/quality/caller.h"

#include "workload/model/sharing.h"

void im_caller_open(im_caller *caller, const im_job *job, const im_feeding *feeding,
                    const im_dataset *data, const im_limits *limits)
{
    *caller = (im_caller){data, feeding, im_job_vary(job, NULL),
                          .worker = {&caller->job, .limits = limits}};
    im_job *own = &caller->job;
    im_job_stage model = own->stages[own->main_stage];
    for (size_t i = 0; i < own->stage_count; i++) {
        json_decref(i == own->main_stage ? NULL : own->stages[i].spec);
    }
    json_object_del(model.spec, "wires");
    model.inputs = &caller->sets;
    own->stages[0] = model;
    own->stage_count = 1;
    own->main_stage = 0;
}

bool im_caller_bind(im_caller *caller, const im_tensors *sets, size_t count, im_error *err)
{
    im_input_sets_free(&caller->sets);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = im_sharing_copy(caller->data->maker, caller->feeding, &sets[i],
                             IM_PUSH(caller->sets.sets, caller->sets.count), err);
    }
    caller->worker.bound = false;
    return ok && im_throwaway_load(&caller->worker, err);
}

bool im_caller_call(im_caller *caller, size_t set, im_tensors *outputs, im_error *err)
{
    const im_calls once = {.samples = 1, .calls_per_sample = 1, .first_set = set};
    return im_throwaway_call(&caller->worker, NULL, &once, err)
        && (!outputs || im_worker_outputs(caller->worker.worker, 0, outputs, err));
}

bool im_caller_run(im_caller *caller, size_t call, im_tensors *outputs, im_error *err)
{
    im_tensors inputs = {0};
    bool ok = im_dataset_make(caller->data, call, &inputs, err)
           && im_caller_bind(caller, &inputs, 1, err) && im_caller_call(caller, 0, outputs, err);
    im_tensors_free(&inputs);
    return ok;
}

static bool fails_alone(im_caller *caller, size_t row)
{
    im_tensors inputs = {0};
    im_error err = {0};
    bool fails = im_dataset_make_alone(caller->data, row, &inputs, &err)
              && im_caller_bind(caller, &inputs, 1, &err) && !im_caller_call(caller, 0, NULL, &err);
    im_tensors_free(&inputs);
    return fails;
}

void im_caller_blame(im_caller *caller, size_t call, im_error *err)
{
    const im_dataset *data = caller->data;
    size_t count = im_dataset_rows_in(data, call);
    size_t found = count > 1 && !data->maker->rows.count ? count : 0;
    while (count > 1 && found < count && !fails_alone(caller, im_dataset_row(data, call, found))) {
        found++;
    }
    char *name = im_dataset_name_row(data, im_dataset_row(data, call, found % count));
    im_error_prefix(err, "it fails on %s%s", found < count ? "" : "the batch that starts with ",
                    name);
    free(name);
}

void im_caller_close(im_caller *caller)
{
    im_throwaway_end(&caller->worker);
    im_input_sets_free(&caller->sets);
    im_job_free(&caller->job);
}
