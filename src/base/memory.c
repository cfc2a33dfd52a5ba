#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum {
    ALIGNMENT = 64
};

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("infermeter: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *im_alloc(size_t count, size_t size)
{
    return or_abort(calloc(IM_MAX(count, 1), IM_MAX(size, 1)));
}

void *im_realloc(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    return or_abort(im_size_mul(count, size, &bytes) ? realloc(memory, IM_MAX(bytes, 1)) : NULL);
}

void *im_memdup(const void *data, size_t size)
{
    void *copy = im_alloc(size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

void *im_try_alloc(size_t count, size_t size, im_error *err)
{
    size_t bytes = 0;
    void *memory = NULL;
    if (!im_size_mul(count, size, &bytes) || posix_memalign(&memory, ALIGNMENT, IM_MAX(bytes, 1))) {
        im_error_write(err, "not enough memory for %.0f MB; use smaller sizes",
                       (double)count * (double)size / (1 << 20));
        return NULL;
    }
    return memset(memory, 0, bytes);
}

void *im_array_grow(void *items, size_t count, size_t size)
{
    /* The capacity is implied: the next power of two. */
    if (!items || (count & (count - 1)) == 0) {
        items = im_realloc(items, count ? 2 * count : 1, size);
    }
    memset((char *)items + count * size, 0, size);
    return items;
}
