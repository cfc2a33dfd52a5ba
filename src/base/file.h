/* Reading and writing whole files, and taking paths apart. Messages name the path. */
#pragma once

#include "base/memory.h"

enum {
    /* For one system call. Above INT_MAX, macOS fails where Linux does a part. */
    IM_MOST_BYTES_AT_ONCE = 1 << 30
};

typedef struct {
    im_bytes bytes;
} im_file;

/* Maps a regular file read-only. An empty file maps to no bytes. A Git LFS pointer is refused,
 * since it is never what the user meant. */
bool im_file_map(const char *path, im_file *file, im_error *err);
/* Maps what an open descriptor holds now. Writes go to private pages and never to the file. */
bool im_file_map_descriptor(int descriptor, im_file *file, im_error *err);
void im_file_unmap(im_file *file);

bool im_file_exists(const char *path);
bool im_file_is_folder(const char *path);
/* Whether the paths, which may be NULL, are spelled alike or lead to one regular file. */
bool im_file_same(const char *a, const char *b);
bool im_file_make_folders(const char *path, im_error *err);
/* The names in a folder, hidden ones left out, sorted bytewise. Free each, and the array. */
bool im_file_list(const char *folder, char ***names, size_t *count, im_error *err);

/* Whether im_file_write would succeed, space permitting. Leaves nothing behind. */
bool im_file_check_writable(const char *path, im_error *err);
/* Replaces the file by rename, so that it is never half written; a link is followed, and a device
 * or pipe is written in place. The path "-" is standard output; it, and names such as /dev/stdout
 * and /dev/fd/3, are written from where the descriptor stands. */
bool im_file_write(const char *path, im_bytes bytes, im_error *err);
/* Writes all of the bytes. False leaves errno set. */
bool im_file_write_all(int descriptor, const void *data, size_t size);
/* Puts such an errno into words. Returns false. */
bool im_file_cannot_write(const char *path, int cause, im_error *err);

/* A file with no name, which vanishes with its last descriptor however the program ends. It is
 * closed on exec. */
bool im_file_scratch(int *descriptor, im_error *err);

/* TMPDIR, or else /tmp. */
const char *im_path_temporary(void);
const char *im_path_name(const char *path);
/* The caller frees these. Joining an absolute name yields that name. */
char *im_path_folder(const char *path) IM_NEVER_NULL;
char *im_path_join(const char *folder, const char *name) IM_NEVER_NULL;
