/* Temporary files: a folder that goes however the program ends, and what workers leave. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Zero is none. */
typedef struct {
    char *path;    /* absolute */
    pid_t sweeper; /* a shell that removes the folder if `pipe` closes; 0 if it could not start */
    int pipe;
} im_temporary;

bool im_temporary_make(im_temporary *folder, im_error *err);
/* Removes it with all that it holds. */
void im_temporary_remove(im_temporary *folder);

/* Removes the file that LLVM's and Intel's OpenMP keep for each process, and remove themselves only
 * when it exits unkilled. */
void im_temporary_clear_after(pid_t ended);
