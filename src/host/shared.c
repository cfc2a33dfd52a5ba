#include "host/shared.h"

#include "base/units.h"
#include "host/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALL_PAGE = 4096
};

static bool cannot_map(size_t size, im_error *err)
{
    return im_fail(err, "cannot map %s of shared memory: %s; use smaller sizes",
                   im_units_bytes((double)size).text, strerror(errno));
}

static bool map(int descriptor, size_t size, int protection, im_shared *shared, im_error *err)
{
    size_t span = size + 2 * (size_t)IM_SHARED_MOAT;
    uint8_t *room = mmap(NULL, span + IM_HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (room == MAP_FAILED) {
        return cannot_map(size, err);
    }
    size_t lead = -(uintptr_t)room % IM_HUGE_PAGE;
    munmap(room, lead);
    munmap(room + lead + span, IM_HUGE_PAGE - lead);
    uint8_t *data = room + lead + IM_SHARED_MOAT;
    if (mmap(data, size, protection, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED) {
        cannot_map(size, err);
        munmap(room + lead, span);
        return false;
    }
    *shared = (im_shared){descriptor, data, size};
    return true;
}

bool im_shared_create(size_t size, bool read_only, im_shared *shared, im_error *err)
{
    int descriptor = -1;
    size = (IM_MAX(size, 1) + IM_HUGE_PAGE - 1) / IM_HUGE_PAGE * IM_HUGE_PAGE;
    if (!im_pages_create_file(&descriptor, err)) {
        return false;
    }
    if (!(ftruncate(descriptor, (off_t)size) == 0 || cannot_map(size, err))
        || !map(descriptor, size, PROT_READ | PROT_WRITE, shared, err)) {
        close(descriptor);
        return false;
    }
    return im_pages_seal_file(descriptor, read_only, err);
}

bool im_shared_open(int descriptor, bool read_only, im_shared *shared, im_error *err)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return cannot_map(0, err);
    }
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    if (!map(descriptor, (size_t)status.st_size, PROT_READ | (read_only ? 0 : PROT_WRITE), shared,
             err)) {
        return false;
    }
    im_pages_prefer_huge(shared->data, shared->size);
    return true;
}

void im_shared_touch(const im_shared *shared)
{
    for (size_t at = 0; at < shared->size; at += SMALL_PAGE) {
        (void)*(volatile uint8_t *)(shared->data + at);
    }
}

void im_shared_free(im_shared *shared)
{
    if (shared->data) {
        munmap(shared->data - IM_SHARED_MOAT, shared->size + 2 * (size_t)IM_SHARED_MOAT);
        close(shared->descriptor);
    }
    *shared = (im_shared){0};
}
