/* NVIDIA's GPUs, through the driver, which is opened at run time. Only primary contexts are used,
 * which CUDA's runtime, torch and Triton share. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct im_cuda im_cuda;

bool im_cuda_open(int index, im_cuda **cuda, im_error *err);
/* The GPUs that other code in this process has begun to use, or NULL. It neither loads nor starts
 * the driver, and the result is good only for im_cuda_finish. */
im_cuda *im_cuda_in_use(void);

/* Whether the driver has been started, and has a GPU of Ampere or later. */
bool im_cuda_has_tf32(void);

const char *im_cuda_name(const im_cuda *cuda);

bool im_cuda_allocate(im_cuda *cuda, size_t size, uint64_t *address, im_error *err);
bool im_cuda_write(im_cuda *cuda, uint64_t address, const void *from, size_t size, im_error *err);
bool im_cuda_read(im_cuda *cuda, uint64_t address, void *into, size_t size, im_error *err);
bool im_cuda_copy(im_cuda *cuda, uint64_t to, uint64_t from, size_t size, im_error *err);
/* Pushes everything out of the device's cache, and waits. */
bool im_cuda_flush(im_cuda *cuda, im_error *err);
/* Waits for every stream. */
bool im_cuda_finish(im_cuda *cuda, im_error *err);
