/* The values of --size. */
#pragma once

#include "engine/checker/problem.h"

/* Appends to the problem's sizes those of one item, such as 2^20 or 4096x512. */
bool im_kernel_add_sizes(const char *typed, im_problem *problem, im_error *err);
