/* Compares cases that were measured at different times, and so on a machine that may have changed.
 */
#pragma once

#include "analysis/levels.h"

/* How the machine served the case against how it served the reference; more is worse. */
typedef struct {
    double speed;   /* the ratio of the yardstick's times; NaN if a side has none */
    double waiting; /* the ratio of wall time to CPU time; 1 where that says nothing */
    double load;    /* the difference in other programs' share of the cores; NaN if unknown */
} im_machine_change;

im_machine_change im_machine_change_of(const im_case *record, const im_case *reference,
                                       const im_group *group);

/* What that change may have done to the case's times, in logarithms. */
typedef struct {
    bool corrected;      /* both work on the CPU of the same hardware, as the yardstick does */
    double shift;        /* of the yardstick */
    im_sensitivity felt; /* by the calls */
    double down, up;     /* by which an interval grows for all else */
} im_allowance;

im_allowance im_allowance_for(const im_case *record, const im_case *reference,
                              const im_group *group);

/* For work on the CPU, the ratio is corrected by the yardstick's. Its interval also holds all that
 * the machine could account for. Both cases must have the statistic as a figure. */
im_comparison im_compare_apart(const im_case *record, const im_case *reference,
                               const im_group *group, im_statistic statistic,
                               const im_allowance *allowance);
