#include "host/shared.h"

#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_PAGE = 4096,
};

#if defined(__linux__)
/* Headers may be older than the kernel. */
enum {
    SEAL_FUTURE_WRITE = 0x10,
    ADVISE_COLLAPSE = 25,
};

static bool create_file(int *descriptor, im_error *err)
{
    *descriptor = memfd_create("infermeter", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return *descriptor >= 0 || im_fail(err, "cannot make shared memory: %s", strerror(errno));
}

static bool seal(int descriptor, bool read_only, im_error *err)
{
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (read_only ? SEAL_FUTURE_WRITE : 0);
    return fcntl(descriptor, F_ADD_SEALS, seals) == 0
        || im_fail(err, "cannot seal shared memory: %s; Linux 5.1 or later is needed",
                   strerror(errno));
}

/* Most systems turn huge pages off for shared memory, but collapse on request a range that has at
 * least one page. */
void im_shared_enlarge_pages(uint8_t *data, size_t size)
{
    madvise(data, size, MADV_HUGEPAGE);
    for (size_t at = 0; at + HUGE_PAGE <= size; at += HUGE_PAGE) {
        (void)*(volatile uint8_t *)(data + at);
        madvise(data + at, HUGE_PAGE, ADVISE_COLLAPSE);
    }
}
#else
static bool create_file(int *descriptor, im_error *err)
{
    return im_file_scratch(descriptor, err);
}

static bool seal(int descriptor, bool read_only, im_error *err)
{
    (void)descriptor, (void)read_only, (void)err;
    return true;
}

void im_shared_enlarge_pages(uint8_t *data, size_t size)
{
    (void)data, (void)size;
}
#endif

static bool cannot_map(size_t size, im_error *err)
{
    return im_fail(err, "cannot map %s of shared memory: %s; use smaller sizes",
                   im_units_bytes((double)size).text, strerror(errno));
}

static bool map(int descriptor, size_t size, int protection, im_shared *shared, im_error *err)
{
    size_t span = size + 2 * (size_t)IM_SHARED_MOAT;
    uint8_t *room = mmap(NULL, span + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (room == MAP_FAILED) {
        return cannot_map(size, err);
    }
    size_t lead = -(uintptr_t)room % HUGE_PAGE;
    munmap(room, lead);
    munmap(room + lead + span, HUGE_PAGE - lead);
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
    size = (IM_MAX(size, 1) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    if (!create_file(&descriptor, err)) {
        return false;
    }
    if (!(ftruncate(descriptor, (off_t)size) == 0 || cannot_map(size, err))
        || !map(descriptor, size, PROT_READ | PROT_WRITE, shared, err)) {
        close(descriptor);
        return false;
    }
    return seal(descriptor, read_only, err);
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
#if defined(__linux__)
    madvise(shared->data, shared->size, MADV_HUGEPAGE);
#endif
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
