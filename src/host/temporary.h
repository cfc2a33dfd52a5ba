/* A temporary folder that goes however the program ends. */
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
