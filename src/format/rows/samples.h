/* The built-in texts. Each is a short passage repeated, which flatters any cache. */
#pragma once

#include "base/buffer.h"

typedef struct {
    const char *name;
    const char *const *passages; /* ends with NULL */
    size_t bytes; /* whole rounds of the passages are added until there are so many */
} im_sample;

enum {
    IM_SAMPLE_COUNT = 4
};

/* English prose comes first. */
extern const im_sample im_samples[IM_SAMPLE_COUNT];

const im_sample *im_sample_named(const char *name);
void im_sample_add(const im_sample *sample, size_t least_bytes, im_buffer *text);
