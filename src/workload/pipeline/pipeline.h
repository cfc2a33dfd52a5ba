/* A pipeline on its way from a manifest to a plan. A fault of the manifest's ends the planning; a
 * stage that does not open or run is only marked, and the others go on. */
#pragma once

#include "workload/model/feed.h"
#include "workload/pipeline/manifest.h"
#include "workload/tokenizer/implementation.h"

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
    im_tensors supplied;    /* from wires, or its own text or audio */
    char *source;           /* a phrase for that text or audio */
    const char *doubt;      /* as in im_recording */
    im_feeding feeding;     /* whose `sets` it gets, but for what wires bring */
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
