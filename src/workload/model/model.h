/* One target of a run, as far as the supervisor can know it without loading it. */
#pragma once

#include "measure/supervisor/throwaway.h"

typedef struct {
    char *name;
    char *typed;
    char *address; /* what it was opened as: that, unless a workload looked further */
    char *target;  /* what its runtime opens */
    const im_runtime *runtime;
    im_model_file file;
    /* The file's, as it or else a worker described it. NULL if the model declares none. */
    const im_signature *signature;
    im_answer answer; /* what that worker said; it has no facts if none was asked */
    json_t *artifact; /* {"path", "bytes", "sha256"}; NULL if it is no file */
    json_t *warnings; /* [{"code", "message"}], of the model that it was exported from */
} im_model;

/* Finds the model's format and runtime, and reads its file. Close it even if this fails. */
bool im_model_open(const char *typed, im_model *model, im_error *err);
/* Gives it to the runtime of that name, in place of its usual one, if that can run it. */
bool im_model_assign(im_model *model, const char *runtime, im_error *err);
/* That which `params` name, else the model's own. */
const im_runtime *im_model_runtime(const im_model *model, const json_t *params);
/* Has a worker load it, if that tells more of its inputs. `params` are those of one of its cases.
 * A model that will not load is not refused here: its cases will fail, and the others go on.
 * A folder is, since nothing else tells of its inputs, and flags for them would get the blame. */
bool im_model_ask(im_model *model, const json_t *params, const im_limits *limits, im_error *err);
/* Reads every byte of the model, so it is a step of its own. */
bool im_model_hash(im_model *model, im_error *err);
bool im_model_has_graph(const im_model *model);
/* Appends its stage. `extra` is as in measure/plan/job.h. */
bool im_model_add_stage(const im_model *model, const char *name, const json_t *params,
                        const json_t *extra, im_job *job, im_error *err);
void im_model_close(im_model *model);
