/* Makes the cases of one point of the sweep, and says what each may choose among. */
#pragma once

#include "workload/capacity/batches.h"

/* Each model is a case that chooses among all settings. Where the user has listed only a few, each
 * of those is a case of its own instead. Returns the points of these cases (see spec/sweep.h), one
 * for each of the study's contenders. */
json_t *im_contenders_make(const im_spec *spec, const im_ladder *ladder, im_study *study,
                           im_error *err);

/* Appends the case of a model with one of those points. */
void im_contender_add_case(const im_case *model, const im_group *model_group, const json_t *point,
                           im_experiment *experiment);
