/* A site's tasks as job arrays of Slurm. The nodes must share this machine's store. */
#pragma once

#include "host/shell.h"
#include "suite/suite.h"

typedef struct {
    im_task *task;
    char id[48];     /* as in 1234_5 */
    int64_t gone_ns; /* when it was first missed in the queue, or 0 */
} im_slurm_job;

/* Zero is none. */
typedef struct {
    char *spool; /* has each job's script and output */
    im_slurm_job *jobs;
    size_t count;
    im_shell guard; /* cancels the jobs and removes the spool when its input closes */
    int64_t begun_ns, next_look_ns, last_heard_ns;
} im_slurm;

/* Submits the site's open tasks; those that the cluster turns down fail. `program` is as for
 * im_script_run. */
void im_slurm_submit(im_slurm *slurm, im_suite *suite, const im_site *site, const char *store,
                     const json_t *program);
/* Takes the results of the jobs that have ended. It may be called often. */
void im_slurm_look(im_slurm *slurm, im_suite *suite);
/* Cancels what is left. */
void im_slurm_close(im_slurm *slurm, im_suite *suite);
