/* Picks the best of a group of placements. */
#pragma once

#include "result/result.h"

/* For an analysed group: the winner's index, or SIZE_MAX if no case is ok. Notes "chosen" and
 * "reason" in the group's details. */
size_t im_pipeline_choose(im_group *group);
