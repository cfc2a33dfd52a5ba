/* The warnings that follow from a case's samples alone. */
#pragma once

#include "result/result.h"

/* The case must have its figures and comparisons. */
void im_warn_about_samples(im_case *record, const im_group *group);
