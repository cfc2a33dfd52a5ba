/* macOS has no seals, and no huge pages to be had by advice. */
#include "host/pages.h"

#if defined(__APPLE__)
#include "base/file.h"

void im_pages_prefer_huge(void *data, size_t size)
{
    (void)data, (void)size;
}

void im_pages_make_huge(uint8_t *data, size_t size)
{
    (void)data, (void)size;
}

void im_pages_trim_heap(void)
{
}

bool im_pages_create_file(int *descriptor, im_error *err)
{
    return im_file_scratch(descriptor, err);
}

bool im_pages_seal_file(int descriptor, bool read_only, im_error *err)
{
    (void)descriptor, (void)read_only, (void)err;
    return true;
}

const char *im_pages_folder(void)
{
    return NULL;
}
#endif
