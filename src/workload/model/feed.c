#include "workload/model/feed.h"

#include "workload/model/coreml.h"
#include "workload/model/speech/speech.h"
#include "workload/model/text/feed.h"

static const im_feed *const feeds[] = {
    &im_text_feed,
    &im_speech_feed,
    &im_coreml_feed,
    NULL,
};

const im_feed *im_feed_at(size_t index)
{
    return feeds[index];
}

bool im_feeding_add_model(const im_feeding *feeding, const json_t *params, const json_t *extra,
                          im_job *job, im_error *err)
{
    const im_model *model = feeding->model;
    job->main_stage = job->stage_count;
    bool ok = im_job_add_stage(job, model->runtime, "model", model->target, params, extra, err);
    job->stages[job->main_stage].inputs = &feeding->sets;
    return ok;
}
