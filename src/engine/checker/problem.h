/* What kernels are asked to compute. docs/kernels.md describes problem.json. */
#pragma once

#include "engine/checker/layout.h"

/* Writes `count` expected elements of the only output, starting at element `first`. */
typedef void im_expectation(const im_layout *layout, const uint8_t *inputs, size_t first,
                            size_t count, void *expected);

typedef struct {
    json_t *json; /* which owns the strings */
    const char *name;
    const char *function;
    im_shape *sizes;
    size_t size_count;
    im_shape *check_sizes; /* as the problem lists them */
    size_t check_size_count;
    double atol;
    double rtol;
    double target_speedup; /* 0 for twice the library's */

    /* The built-in problem has this, and baselines for every language. */
    im_expectation *expect;
    /* Any other has these paths. The library may be NULL. */
    char *reference;
    char *naive;
    char *library;
} im_problem;

/* What one call amounts to. */
typedef struct {
    double bytes;
    double flops; /* 0 if not given */
} im_work;

#define IM_VECTOR_ADD "vector-add"

/* IM_VECTOR_ADD, a folder that holds problem.json, or that file. Free it even on failure. */
bool im_problem_open(const char *named, im_problem *problem, im_error *err);
/* Takes over the description, whose paths are relative to the folder. */
bool im_problem_parse(json_t *json, const char *folder, im_problem *problem, im_error *err);
void im_problem_free(im_problem *problem);

/* By how much a result may differ from the reference's. An infinity must be matched exactly. */
double im_problem_tolerance(const im_problem *problem, double expected);
bool im_problem_accepts(const im_problem *problem, double value, double expected);

enum {
    IM_MOST_SIZES = 256,
    IM_MOST_OTHER_SIZES = IM_MOST_SIZES + IM_MOST_DIMENSIONS + 1,
};

/* The sizes that are checked beside one that is timed; returns their count. */
size_t im_problem_other_sizes(const im_problem *problem, const im_shape *timed,
                              im_shape sizes[IM_MOST_OTHER_SIZES]);

size_t im_problem_rank(const im_problem *problem);
/* `work` may be NULL. */
bool im_problem_layout(const im_problem *problem, const im_shape *size, im_layout *layout,
                       im_work *work, im_error *err);
