/* ExecuTorch programs. The method that runs is "forward", or else the first. */
#pragma once

#include "format/format.h"

extern const im_format im_executorch_format;

/* Fills an empty object with
 *   "method"     its name
 *   "arguments"  each a number or a truth that the export fixed, or a tensor's {"name", "dtype",
 *                "shape", "order", "bounded"}: the order of its dimensions in memory, and whether
 *                the shape is only the largest that it takes. A name is a position among tensors.
 *   "nodes"      how many of its instructions call each backend, and how many its own kernels */
bool im_executorch_read(im_bytes bytes, json_t *program, im_error *err);
/* The same for a file, which a message names. */
bool im_executorch_describe(const char *path, json_t *program, im_error *err);

#define IM_EXECUTORCH_KERNELS "its own kernels"
