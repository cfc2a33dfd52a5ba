/* Ends the children of a child when we are killed, with no process to watch for that.
 *
 * The child inherits the reading end of a pipe to which nothing is written. When our end closes,
 * the system sends SIGIO to the child's process group, which on Linux is fatal by default. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* An end that is closed is -1. */
typedef struct {
    int theirs;
    int ours;
} im_lifeline;

/* The other functions take one that failed to open, and do nothing. */
bool im_lifeline_open(im_lifeline *line);
/* Once the group's leader has `theirs`, which this closes. A group of 0 is none. */
void im_lifeline_tie(im_lifeline *line, pid_t group);
void im_lifeline_close(im_lifeline *line);
