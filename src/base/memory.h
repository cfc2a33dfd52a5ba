/* Allocation, growing arrays and checked size arithmetic. Everything is released with free(). */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define IM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define IM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define IM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define IM_NEVER_NULL __attribute__((returns_nonnull))

/* A borrowed run of bytes. */
typedef struct {
    const uint8_t *data;
    size_t size;
} im_bytes;

/* For bookkeeping, whose size is bounded by data already in memory: zeroed, and never NULL. The
 * process aborts if even that much is not to be had. */
void *im_alloc(size_t count, size_t size) IM_NEVER_NULL;
void *im_realloc(void *memory, size_t count, size_t size) IM_NEVER_NULL;
void *im_memdup(const void *data, size_t size) IM_NEVER_NULL;

/* For sizes that input dictates: zeroed and 64-byte aligned, or NULL with a message. */
void *im_try_alloc(size_t count, size_t size, im_error *err);

/* Makes room for item `count` of an array that only this function has allocated, and zeroes it. */
void *im_array_grow(void *items, size_t count, size_t size) IM_NEVER_NULL;

/* Appends a zeroed item to a pointer-and-count array and yields its address, which holds until
 * the next push. */
#define IM_PUSH(items, count)                                                                      \
    ((items) = im_array_grow(items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* False on overflow. */
static inline bool im_size_mul(size_t a, size_t b, size_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}
