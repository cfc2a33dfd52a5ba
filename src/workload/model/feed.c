#include "workload/model/feed.h"

bool im_feeding_add_model(const im_feeding *feeding, const json_t *params, const json_t *extra,
                          im_job *job, im_error *err)
{
    job->main_stage = job->stage_count;
    bool ok = im_model_add_stage(feeding->model, "model", params, extra, job, err);
    job->stages[job->main_stage].inputs = &feeding->sets;
    return ok;
}
