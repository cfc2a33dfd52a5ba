#include "base/file.h"

#include "base/environment.h"
#include "base/str.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map(int descriptor, int protection, im_file *file, im_error *err)
{
    struct stat status;
    *file = (im_file){{(const uint8_t *)"", 0}};
    if (fstat(descriptor, &status) != 0) {
        return im_fail(err, "%s", strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return im_fail(err, "is a %s; name a regular file",
                       S_ISDIR(status.st_mode) ? "folder" : "pipe or device");
    }
    if (status.st_size == 0) {
        return true;
    }
    void *data = mmap(NULL, (size_t)status.st_size, protection, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED) {
        return im_fail(err, "cannot be mapped: %s", strerror(errno));
    }
    file->bytes = (im_bytes){data, (size_t)status.st_size};
    return true;
}

static bool is_lfs_pointer(im_bytes bytes)
{
    static const char mark[] = "version https://git-lfs.";
    return bytes.size >= sizeof mark && bytes.size < 1024
        && memcmp(bytes.data, mark, sizeof mark - 1) == 0;
}

bool im_file_map(const char *path, im_file *file, im_error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == ENOENT ? im_fail(err, "%s: no such file; check the path", path)
                               : im_fail(err, "%s: %s; check the path and its permissions", path,
                                         strerror(errno));
    }
    bool ok = map(descriptor, PROT_READ, file, err);
    close(descriptor);
    if (ok && is_lfs_pointer(file->bytes)) {
        im_file_unmap(file);
        ok = im_fail(err, "is a Git LFS pointer, not the file itself; run `git lfs pull`");
    }
    return ok || im_error_context(err, "%s", path);
}

bool im_file_map_descriptor(int descriptor, im_file *file, im_error *err)
{
    return map(descriptor, PROT_READ | PROT_WRITE, file, err);
}

void im_file_unmap(im_file *file)
{
    if (file->bytes.size) {
        munmap((void *)file->bytes.data, file->bytes.size);
    }
    *file = (im_file){0};
}

bool im_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool im_file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool same_entry(const char *a, const char *b, mode_t type)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && (first.st_mode & S_IFMT) == type
        && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool im_file_same(const char *a, const char *b)
{
    return a && b && (im_str_equal(a, b) || same_entry(a, b, S_IFREG));
}

bool im_file_make_folders(const char *path, im_error *err)
{
    if (im_file_is_folder(path)) {
        return true;
    }
    char *parent = im_path_folder(path);
    bool ok = im_str_equal(parent, path) || im_file_make_folders(parent, err);
    free(parent);
    if (ok && mkdir(path, 0777) != 0) {
        int cause = errno;
        return im_file_is_folder(path)
            || im_fail(err, "cannot make the folder %s: %s; choose another place", path,
                       cause == EEXIST ? "a file has that name" : strerror(cause));
    }
    return ok;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool im_file_list(const char *folder, char ***names, size_t *count, im_error *err)
{
    *names = NULL;
    *count = 0;
    DIR *listing = opendir(folder);
    if (!listing) {
        return im_fail(err, "cannot list %s: %s", folder, strerror(errno));
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] != '.') {
            *IM_PUSH(*names, *count) = im_str_copy(entry->d_name);
        }
    }
    closedir(listing);
    if (*names) {
        qsort(*names, *count, sizeof **names, by_name);
    }
    return true;
}

bool im_file_write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)data + done,
                                IM_MIN(size - done, IM_MOST_BYTES_AT_ONCE));
        if (written < 0 && errno == EAGAIN) {
            /* Whoever shares the pipe or terminal may have made it non-blocking. */
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        } else if (written < 0 && errno != EINTR) {
            return false;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static const char *explained(int cause)
{
    switch (cause) {
    case ENOENT: return "its folder does not exist; make it first";
    case EISDIR: return "it is a folder; name a file";
    case ENOSPC: return "the disk is full; free some space";
    case EDQUOT: return "the disk quota is used up; free some space";
    case EFBIG: return "it exceeds the limit on a file's size; raise `ulimit -f`";
    case EACCES: return "permission denied; choose another place";
    case EROFS: return "the file system is read-only; choose another place";
    case EPIPE: return "its reader has closed the pipe; write to a file instead";
    default: return strerror(cause);
    }
}

bool im_file_cannot_write(const char *path, int cause, im_error *err)
{
    return im_fail(err, "cannot write %s: %s", path, explained(cause));
}

static bool write_and_close(int descriptor, im_bytes bytes)
{
    bool ok = im_file_write_all(descriptor, bytes.data, bytes.size);
    int cause = errno;
    if (close(descriptor) != 0 && ok) {
        return false;
    }
    errno = cause;
    return ok;
}

/* Writes a draft beside the file. With no bytes, that is all that is tried. */
static bool replace(const char *path, const im_bytes *bytes, im_error *err)
{
    char *real = realpath(path, NULL);
    const char *target = real ? real : path;
    char *folder = im_path_folder(target);
    char *draft = im_str_format("%s/.infermeter-%ld.tmp", folder, (long)getpid());
    unlink(draft);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat former;
    if (descriptor >= 0 && stat(target, &former) == 0) {
        fchmod(descriptor, former.st_mode & 0777);
    }
    bool ok = descriptor >= 0 && write_and_close(descriptor, bytes ? *bytes : (im_bytes){0})
           && (!bytes || rename(draft, target) == 0);
    int cause = errno;
    unlink(draft);
    free(draft);
    free(folder);
    free(real);
    return ok || im_file_cannot_write(path, cause, err);
}

static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* The descriptor that the path is a name for, or -1. Opening such a name afresh would start at the
 * top of a file that the shell has redirected it to. */
static int descriptor_named(const char *path)
{
    const char *number = im_path_name(path);
    char *folder = im_path_folder(path);
    bool numbered = *number && !number[strspn(number, "0123456789")] && strlen(number) < 9
                 && same_entry(folder, "/dev/fd", S_IFDIR);
    free(folder);
    return im_str_equal(path, "-") || im_str_equal(path, "/dev/stdout") ? STDOUT_FILENO
         : im_str_equal(path, "/dev/stderr")                            ? STDERR_FILENO
         : numbered ? (int)strtol(number, NULL, 10)
                    : -1;
}

bool im_file_check_writable(const char *path, im_error *err)
{
    if (im_str_equal(path, "-")) {
        return true;
    }
    if (descriptor_named(path) >= 0) {
        int flags = fcntl(descriptor_named(path), F_GETFL);
        return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY)
            || im_file_cannot_write(path, EBADF, err);
    }
    if (im_file_is_folder(path) || !*im_path_name(path)) {
        return im_file_cannot_write(path, EISDIR, err);
    }
    if (access(path, W_OK) != 0 && errno != ENOENT) {
        return im_file_cannot_write(path, errno, err);
    }
    return is_special(path) || replace(path, NULL, err);
}

bool im_file_write(const char *path, im_bytes bytes, im_error *err)
{
    if (descriptor_named(path) >= 0) {
        fflush(stdout);
        return im_file_write_all(descriptor_named(path), bytes.data, bytes.size)
            || im_file_cannot_write(im_str_equal(path, "-") ? "standard output" : path, errno, err);
    }
    if (is_special(path)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return (descriptor >= 0 && write_and_close(descriptor, bytes))
            || im_file_cannot_write(path, errno, err);
    }
    return replace(path, &bytes, err);
}

bool im_file_scratch(int *descriptor, im_error *err)
{
    const char *folder = im_path_temporary();
    char *path = im_path_join(folder, "infermeter-XXXXXX");
    *descriptor = mkostemp(path, O_CLOEXEC);
    int cause = errno;
    if (*descriptor >= 0) {
        unlink(path);
    }
    free(path);
    return *descriptor >= 0
        || im_fail(err, "cannot make a scratch file in %s: %s; set TMPDIR to a writable folder",
                   folder, strerror(cause));
}

const char *im_path_temporary(void)
{
    return im_env("TMPDIR", "/tmp");
}

const char *im_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *im_path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? im_str_copy_n(path, IM_MAX((size_t)(slash - path), 1)) : im_str_copy_n(".", 1);
}

char *im_path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || im_str_equal(folder, ".")) {
        return im_str_format("%s", name);
    }
    return im_str_format("%s%s%s", folder, im_str_ends(folder, "/") ? "" : "/", name);
}
