/* Patterns in timings that one summary figure would hide. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double fast;
    double slow;
    double slow_share;
} im_modes;

/* Whether positive values form two sizeable clusters with a clear gap between them. */
bool im_stats_two_modes(const double *sorted, size_t count, im_modes *modes);

/* For values in order of time: the relative change from the first third to the last, or 0 when the
 * change is not steady or the two overlap. */
double im_stats_drift(const double *values, size_t count);
