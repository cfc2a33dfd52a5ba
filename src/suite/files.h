/* The files that a run reads, by hash: what another machine must be sent, and what tells whether a
 * saved result still holds. */
#pragma once

#include "base/buffer.h"
#include "spec/spec.h"

/* On another machine, a file with an absolute path lies under a folder of this name. The name is
 * taken out of all that comes back. */
#define IM_FAR_ROOT "_infermeter_root_"

typedef struct {
    json_t *found;      /* from each path, as the run spells it, to the file's hash */
    json_t *hashes;     /* the same for all runs so far, so that a file is read once */
    const char *except; /* a folder to pass over, as its real path; may be NULL */
} im_files;

/* Adds a file with those that go with it, or all that a folder holds. What does not exist is passed
 * over: the other machine may have it, and the run says so if it has not. */
bool im_files_add(im_files *files, const char *path, im_error *err);
/* Adds what a target, or the text of an option, names. `far` gets the text for another machine. */
bool im_files_add_named(im_files *files, const im_option *option, const char *text, im_buffer *far,
                        im_error *err);

/* This program's own files, from their paths in an installation to their hashes. `hashes` gets
 * their paths here. The caller frees it; NULL on failure. */
json_t *im_files_of_program(json_t *hashes, im_error *err);
