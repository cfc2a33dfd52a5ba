/* A case's times beside the yardstick's, and how strongly the one follows the other. */
#pragma once

#include "analysis/blocks.h"

/* Of the log time and the log of the yardstick's, added with these weights. */
im_level im_level_of(const im_case *record, double time_weight, double yardstick_weight);

/* The log of the yardstick's time in the run's calmest moments. */
double im_level_at_best(const im_case *record);

/* By what power of the yardstick's change a case's time changes. */
typedef struct {
    double least;
    double likely;
    double most;
} im_sensitivity;

/* For a case whose time is not spent on the CPU, or was measured on other hardware. */
extern const im_sensitivity im_sensitivity_unknown;

/* From how the two cases followed the yardstick within their own runs. `shift` is the log of its
 * change between them. */
im_sensitivity im_sensitivity_of(const im_case *record, const im_case *reference, double shift);
