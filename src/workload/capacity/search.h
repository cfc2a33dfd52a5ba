/* Finds each case's best setting, and the most requests a second that it takes within the goal. */
#pragma once

#include "workload/capacity/study.h"

/* Fills the cases of the study's group. A goal with no bounds asks for the highest throughput. */
void im_search_capacity(im_study *study);
