/* What one worker is given: a chain of stages, their inputs, and the command that starts it. */
#pragma once

#include "measure/plan/method.h"
#include "runtime/runtime.h"

/* Used in turn. Stages with fewer sets than others go round theirs more often. */
typedef struct {
    im_tensors *sets;
    size_t count;
} im_input_sets;

typedef struct {
    json_t *spec;                /* see runtime/runtime.h and measure/worker/chain.h */
    const im_input_sets *inputs; /* borrowed; NULL for none. Read when a worker starts */
    const im_runtime *runtime;
    const im_model_file *file; /* borrowed; NULL unless it runs a model */
} im_job_stage;

typedef struct {
    im_job_stage *stages;
    size_t stage_count;
    size_t main_stage; /* whose facts describe the case as a whole */
    json_t *command;   /* NULL for the native worker */
    int *descriptors;  /* borrowed files, which the worker finds as 4, 5 and so on */
    size_t descriptor_count;
    /* In place of a command: the worker is a fork of the supervisor, and this is its life. */
    int (*serve)(int channel);
    const im_limits *limits; /* borrowed; NULL for those of the plan */
    im_question question;    /* see measure/supervisor/throwaway.h */
    /* Jobs with the same number, other than 0, get the same inputs and should agree. */
    size_t input_source;
    /* Its calls come this far apart, or back to back if that is 0, whatever the method says. */
    bool own_pace;
    double interval_ns;
} im_job;

/* Appends a stage and has its runtime check it. `params` is copied; `extra`, which may be NULL,
 * holds further keys of the stage. */
bool im_job_add_stage(im_job *job, const im_runtime *runtime, const char *name, const char *target,
                      const json_t *params, const json_t *extra, im_error *err);

/* Feeds the last stage's input from an earlier stage's output, which with no name is the first. */
void im_job_wire(im_job *job, const char *input, size_t from_stage, const char *output);

bool im_job_is_wired(const im_job_stage *stage, const char *input);
size_t im_job_set_count(const im_job *job);

/* A copy with `changes` merged, key by key, into the params of every stage. */
im_job im_job_vary(const im_job *job, const json_t *changes);
void im_job_free(im_job *job);

void im_input_sets_free(im_input_sets *inputs);
