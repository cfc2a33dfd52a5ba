/* Named runs, each of which is done at every site. A run is a command line of this program, so it
 * is measured as any other is, and all its comparisons stay on one machine. */
#pragma once

#include "suite/site.h"
#include "workload/workload.h"

#include <signal.h>

enum {
    IM_MOST_TASKS = 10000
};

typedef struct {
    char *name;
    json_t *words;     /* the command, its options, and its targets */
    json_t *far_words; /* the same for another machine */
    json_t *files;     /* see suite/files.h */
} im_suite_run;

/* One run at one site. */
typedef struct {
    const im_suite_run *run;
    const im_site *site;
    char *label;
    char *path; /* where its result is kept; NULL if nowhere */
    bool over;
    bool reused;  /* its result is that of an earlier attempt */
    bool refused; /* as wrong usage */
    char *error;  /* why it has no result, or why that could not be saved */
    im_result result;
} im_task;

typedef struct im_suite {
    /* The maker sets these. */
    const char *folder; /* for the results, as a real path; NULL keeps none */
    bool fresh;         /* no saved result is used */
    const volatile sig_atomic_t *interrupted;
    void (*tell)(const struct im_suite *suite, const im_task *task); /* when one is over */

    im_site *sites;
    size_t site_count;
    im_suite_run *runs;
    size_t run_count;
    json_t *hashes; /* see suite/files.h */
    json_t *commit;
    im_task *tasks; /* each run's at all the sites, then the next run's */
    size_t task_count;
    size_t over_count;
} im_suite;

/* Checks the words, which name the workload's command first, and hashes the files that they name
 * and those in the list `more`, which may be NULL. The sites must be known. */
bool im_suite_add_run(im_suite *suite, const char *name, const im_workload *workload,
                      const json_t *words, const json_t *more, im_error *err);
void im_suite_free(im_suite *suite);
