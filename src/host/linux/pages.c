#include "host/pages.h"

#if defined(__linux__)
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

/* Headers may be older than the kernel. */
enum {
    SEAL_FUTURE_WRITE = 0x10,
    ADVISE_COLLAPSE = 25,
};

void im_pages_prefer_huge(void *data, size_t size)
{
    madvise(data, size, MADV_HUGEPAGE);
}

/* Most systems turn huge pages off for shared memory, but collapse on request a range that has at
 * least one page. */
void im_pages_make_huge(uint8_t *data, size_t size)
{
    im_pages_prefer_huge(data, size);
    for (size_t at = 0; at + IM_HUGE_PAGE <= size; at += IM_HUGE_PAGE) {
        (void)*(volatile uint8_t *)(data + at);
        madvise(data + at, IM_HUGE_PAGE, ADVISE_COLLAPSE);
    }
}

void im_pages_trim_heap(void)
{
#if defined(__GLIBC__)
    malloc_trim(0);
#endif
}

bool im_pages_create_file(int *descriptor, im_error *err)
{
    *descriptor = memfd_create("infermeter", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return *descriptor >= 0 || im_fail(err, "cannot make shared memory: %s", strerror(errno));
}

bool im_pages_seal_file(int descriptor, bool read_only, im_error *err)
{
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (read_only ? SEAL_FUTURE_WRITE : 0);
    return fcntl(descriptor, F_ADD_SEALS, seals) == 0
        || im_fail(err, "cannot seal shared memory: %s; Linux 5.1 or later is needed",
                   strerror(errno));
}

const char *im_pages_folder(void)
{
    return "/dev/shm";
}
#endif
