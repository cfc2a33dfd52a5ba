/* Finds where a series moves to another level and stays there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const double *values; /* in order of time */
    size_t count;
    /* Whether something is known to have changed just before each value, which makes a step there
     * likelier. May be NULL. */
    const bool *changed;
    double least_step;
    double strictness; /* the square of the t statistic that a step needs, beyond the usual */
} im_step_search;

typedef struct {
    size_t at;            /* the first value of the new level */
    double before, after; /* the two levels */
    double reach;         /* half the width of a 95% interval for their difference */
} im_step;

/* In order. The caller frees them. */
im_step *im_find_steps(const im_step_search *search, size_t *count);
