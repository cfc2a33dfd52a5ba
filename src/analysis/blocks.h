/* A statistic of a case as several independent values: one for each block of repeats. A block is
 * one repeat, or as many as it takes to have a sample beyond a percentile. */
#pragma once

#include "result/result.h"

/* The mean of some logarithms, and the sum of their squared distances from it. */
typedef struct {
    double mean;
    double squares;
    size_t count;
} im_level;

/* Of the values that are finite, which it moves to the front. */
im_level im_level_from(double *logs, size_t count);

/* Into how many blocks the first `repeats` repeats can be cut. */
size_t im_block_count(const im_case *record, size_t repeats, im_statistic statistic);
/* The log of the statistic in each; not finite where it was not measured. With `own`, calls count
 * without their waits for a core. The caller frees them. */
double *im_block_logs(const im_case *record, size_t repeats, im_statistic statistic, size_t blocks,
                      bool own);
/* Of all the case's repeats, as measured. */
im_level im_block_level(const im_case *record, im_statistic statistic);
