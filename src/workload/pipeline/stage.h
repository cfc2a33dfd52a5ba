/* One stage: its model, the placements that it may have, and its place in a job. */
#pragma once

#include "workload/pipeline/pipeline.h"

/* Which placement each stage of a job gets. */
typedef struct {
    bool first; /* its first that works, and not the chosen one */
    bool spins;
} im_placing;

bool im_pipeline_open_stage(im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err);
void im_pipeline_fail_stage(im_pipeline_stage *stage, im_status status, const im_error *err);
bool im_pipeline_is_wired(const im_pipeline_stage *stage);
/* The first wired stage that has failed, or NULL. */
const im_pipeline_stage *im_pipeline_broken_link(const im_pipeline *pipeline);
/* The first that feeds this stage and has failed, or NULL. */
const im_pipeline_stage *im_pipeline_failed_source(const im_pipeline *pipeline,
                                                   const im_pipeline_stage *stage);
/* If a pool of threads may spin while another stage of the sequence runs, the --set key that stops
 * it; else NULL. */
const char *im_pipeline_may_spin(const im_pipeline *pipeline);
/* The caller releases them. */
json_t *im_pipeline_params(const im_pipeline_stage *stage, size_t placement, bool spins);
/* Appends the stage, with its inputs. */
bool im_pipeline_add_stage(const im_pipeline_stage *stage, size_t placement, bool spins,
                           im_job *job, im_error *err);
/* Fills an empty job with the wired stages. */
bool im_pipeline_add_sequence(const im_pipeline *pipeline, im_placing placing, im_job *job,
                              im_error *err);
void im_pipeline_close_stage(im_pipeline_stage *stage);
