/* All that a run will measure: groups of cases, each case with its job and its empty record. */
#pragma once

#include "measure/plan/job.h"
#include "measure/plan/method.h"
#include "measure/worker/channel.h"
#include "result/result.h"

typedef struct im_experiment im_experiment;
typedef struct im_worker im_worker;
typedef struct im_timings im_timings;
typedef struct im_progress im_progress;

/* Where a workload takes part in the measuring of its group. Any may be NULL. `index` is a case's.
 * A hook that returns false fails the case with the message; to give another status, it calls
 * im_case_fail first. */
typedef struct {
    /* Makes the inputs, so that only one group's are held at a time. False fails every case. */
    bool (*prepare)(im_experiment *experiment, im_error *err);
    /* Takes the place of im_measure, for calls that are not made one after another. The hooks that
     * it would call are then not used, and the jobs may be empty. */
    void (*measure)(im_experiment *experiment, const im_limits *limits,
                    const im_progress *progress);
    /* A case loaded, but its very first call failed with `err`. True if its job has been mended;
     * the group then starts afresh. Called at most once for each case. */
    bool (*recover)(im_experiment *experiment, size_t index, im_error *err);
    /* After the first call in each process. If given, it takes the place of the usual check of the
     * outputs. */
    bool (*check)(im_experiment *experiment, size_t index, im_worker *worker, im_error *err);
    /* Takes the place of im_worker_call in every request for calls, the first call and warm-up
     * included, for a workload that has work to do around it or does not trust the worker. */
    bool (*call)(im_experiment *experiment, size_t index, im_worker *worker, const im_calls *calls,
                 im_timings *timings, im_error *err);
    /* After the last slice in each process. */
    bool (*finish)(im_experiment *experiment, size_t index, im_worker *worker, im_error *err);
    /* After each repeat: true if failures have left the other cases without a purpose. */
    bool (*is_moot)(const im_experiment *experiment);
    /* Once the samples are analysed: adds the workload's own figures, and may run experiments. */
    void (*conclude)(im_experiment *experiment);
    /* Frees the context; called once, whether or not the group was measured. */
    void (*release)(im_experiment *experiment);
} im_hooks;

/* One group, ready to be measured. */
struct im_experiment {
    im_group *group;
    im_job *jobs; /* one for each of the group's cases */
    im_method method;
    const im_hooks *hooks;
    void *context;
};

/* Looks further into a group that has been measured and concluded, while its jobs still exist. */
typedef void im_examination(im_experiment *experiment, const im_limits *limits,
                            const im_progress *progress);

typedef struct {
    im_result *result; /* which owns the experiments' groups */
    im_method method;  /* what a new experiment starts with */
    im_limits limits;
    im_experiment **experiments;
    size_t experiment_count;
    im_examination **examinations;
    size_t examination_count;
    /* The workload's, for what its groups share. */
    void *context;
    void (*release)(void *context);
} im_plan;

im_experiment *im_plan_add_experiment(im_plan *plan, const char *label, const im_hooks *hooks,
                                      void *context);
/* Numbers the cases that have the same name, and refuses more than IM_MAX_CASES. */
bool im_plan_finish(im_plan *plan, im_error *err);
void im_plan_free(im_plan *plan);

/* Adds a record and an empty job, and returns the job. Both pointers hold until the next case. */
im_job *im_experiment_add_case(im_experiment *experiment, const char *name, const char *kind,
                               const json_t *params, im_case **record);
/* Frees the jobs and the context, and leaves the group. May be called again. */
void im_experiment_release(im_experiment *experiment);
