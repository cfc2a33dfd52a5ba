/* What the groups of one kernel run share. Every group has a case for each program, in order. */
#pragma once

#include "engine/checker/problem.h"
#include "workload/kernel/program.h"

typedef struct {
    im_plan *plan;
    im_problem problem;
    im_toolchain tools;
    im_limits limits;     /* the submissions' */
    im_program *programs; /* the baselines, then the submissions */
    size_t program_count;
    im_program reference; /* unless the problem is built in */
    bool built;
    bool compiles_c;        /* otherwise no C compiler need be there */
    bool graded_sizes_only; /* a failure at another size is then only a warning */
    json_t *bandwidths;     /* the limits measured so far, by device */
} im_grading;

/* Adds the submissions and their baselines. With `lenient`, a submission that cannot run is a
 * result rather than wrong usage. */
bool im_grading_enrol(im_grading *grading, const json_t *paths, const char *device, bool lenient,
                      im_error *err);

/* Makes the scratch folder and builds every program, the first time. */
bool im_grading_build(im_grading *grading, im_error *err);

void im_grading_free(void *context);
