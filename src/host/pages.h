/* Huge pages, and files that exist only to be mapped. What a system lacks is left undone. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    IM_HUGE_PAGE = 2 << 20
};

/* For ranges that start on a huge page: the first is a hint for when the pages are touched, and the
 * second moves them now. */
void im_pages_prefer_huge(void *data, size_t size);
void im_pages_make_huge(uint8_t *data, size_t size);

/* Gives the pages that malloc holds in reserve back to the system. */
void im_pages_trim_heap(void);

/* Empty, nameless, and closed by exec. */
bool im_pages_create_file(int *descriptor, im_error *err);
/* Fixes its size. With `read_only`, only the mappings that exist can write to it. */
bool im_pages_seal_file(int descriptor, bool read_only, im_error *err);

/* A folder whose files lie in memory, or NULL. */
const char *im_pages_folder(void);
