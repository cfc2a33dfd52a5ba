/* A pipeline on its way from a manifest to a plan. A fault of the manifest's ends the planning; a
 * stage that does not open or run is only marked, and the others go on. */
#pragma once

#include "workload/model/feed.h"
#include "workload/pipeline/manifest.h"
#include "workload/tokenizer/implementation.h"

/* With it at 0, a session's threads sleep between calls and leave the cores to the next stage. */
#define IM_SPIN_SETTING "session.intra_op.allow_spinning"

typedef struct {
    const im_manifest_stage *plan;
    im_status status;
    char *error;

    im_model model; /* of a front end or a tokenizer, only the runtime and the signature */
    im_implementation tokenizer;
    json_t *keys;       /* further keys of its stage in a job */
    json_t *placements; /* its candidates, as points of spec/sweep.h */
    size_t first;       /* the first of them that works */
    size_t chosen;

    im_signature signature; /* what its inputs are made for */
    json_t *values;         /* as those of --input */
    im_tensors supplied;    /* from wires, or its own text or audio */
    char *source;           /* a phrase for that text or audio */
    im_feeding feeding;     /* whose `sets` it gets alone */
    im_input_sets own;      /* views of the same, with a blank for each wire */
    im_tensors outputs;     /* kept only if it feeds another */
    json_t *output_names;
} im_pipeline_stage;

typedef struct {
    const im_spec *spec;
    const im_limits *limits;
    char *path;         /* NULL when a folder's models stand in for a manifest */
    char *folder;       /* which files are relative to */
    char *model_folder; /* and models */
    im_manifest manifest;
    im_pipeline_stage *stages; /* by position */
    bool spins;                /* false once the search found the sequence faster without */
    json_t *summary;           /* the result's "pipeline" */
} im_pipeline;

/* Which placement each stage of a job gets. */
typedef struct {
    bool first; /* its first that works, and not the chosen one */
    bool spins;
} im_placing;

/* source.c */

/* Finds and reads the manifest, or makes one of the models in the folder. */
bool im_pipeline_read(im_pipeline *pipeline, im_error *err);
/* Where a model, a tokenizer or a file of the manifest is, seen from `folder`. The caller frees it.
 */
char *im_pipeline_locate(const char *folder, const char *typed, bool may_be_a_name);
/* The manifest with each stage's chosen placement, and paths that hold where it will be written. */
json_t *im_pipeline_settled_manifest(const im_pipeline *pipeline);

/* stage.c */

bool im_pipeline_open_stage(im_pipeline *pipeline, im_pipeline_stage *stage, im_error *err);
void im_pipeline_fail_stage(im_pipeline_stage *stage, im_status status, const im_error *err);
bool im_pipeline_is_wired(const im_pipeline_stage *stage);
/* The first wired stage that has failed, or NULL. */
const im_pipeline_stage *im_pipeline_broken_link(const im_pipeline *pipeline);
/* The first that feeds this stage and has failed, or NULL. */
const im_pipeline_stage *im_pipeline_failed_source(const im_pipeline *pipeline,
                                                   const im_pipeline_stage *stage);
/* Whether a pool of threads may spin while another stage of the sequence runs. */
bool im_pipeline_may_spin(const im_pipeline *pipeline);
/* The caller releases them. */
json_t *im_pipeline_params(const im_pipeline_stage *stage, size_t placement, bool spins);
/* Appends the stage, with the inputs that it gets alone. */
bool im_pipeline_add_stage(const im_pipeline_stage *stage, size_t placement, bool spins,
                           im_job *job, im_error *err);
/* Fills an empty job with the wired stages. */
bool im_pipeline_add_sequence(const im_pipeline *pipeline, im_placing placing, im_job *job,
                              im_error *err);
void im_pipeline_close_stage(im_pipeline_stage *stage);

/* ends.c: front ends and tokenizers, once the models that they feed are open. */
void im_pipeline_open_end(const im_pipeline *pipeline, im_pipeline_stage *stage);

/* inputs.c: chooses a stage's inputs, once those that feed it have been traced. */
bool im_pipeline_choose_inputs(const im_pipeline *pipeline, im_pipeline_stage *stage,
                               im_error *err);

/* trace.c: makes the inputs and calls the stage once, in a throwaway worker. */
void im_pipeline_trace(const im_pipeline *pipeline, im_pipeline_stage *stage);

/* search.c: a group for each stage that has several placements, and one to confirm the winners. */
void im_pipeline_add_search(im_pipeline *pipeline, im_plan *plan);

/* timing.c: the group of every stage alone, and of the sequence. */
void im_pipeline_add_timing(im_pipeline *pipeline, im_plan *plan);

/* A stage's p50 over the sum of all the stages'. */
extern const im_metric im_stage_share;
