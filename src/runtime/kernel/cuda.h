/* A CUDA device, through the driver's API, which is opened at run time. Kernels share its primary
 * context, as CUDA's runtime and torch do. */
#pragma once

#include "runtime/kernel/harness.h"

bool im_cuda_open(int index, im_cuda **cuda, im_error *err);
const char *im_cuda_name(const im_cuda *cuda);

/* Copies both areas to the device, guards included, and points the places there. */
bool im_cuda_upload(im_harness *h, im_error *err);
/* Pushes the tensors out of the device's cache, and waits. */
bool im_cuda_flush(im_cuda *cuda, im_error *err);
/* Waits for every stream. */
bool im_cuda_finish(im_cuda *cuda, im_error *err);
bool im_cuda_read(im_cuda *cuda, uint64_t address, void *into, size_t size, im_error *err);
bool im_cuda_copy(im_cuda *cuda, uint64_t to, uint64_t from, size_t size, im_error *err);
