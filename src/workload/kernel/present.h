/* Kernels: a table for each size, and the scores. */
#pragma once

#include "present/present.h"

im_presenter im_kernel_present;
