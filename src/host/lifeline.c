#include "host/lifeline.h"

#include <fcntl.h>
#include <unistd.h>

bool im_lifeline_open(im_lifeline *line)
{
    int ends[2];
    if (pipe(ends) != 0) {
        *line = (im_lifeline){-1, -1};
        return false;
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *line = (im_lifeline){ends[0], ends[1]};
    return true;
}

static void close_end(int *end)
{
    if (*end >= 0) {
        close(*end);
    }
    *end = -1;
}

void im_lifeline_tie(im_lifeline *line, pid_t group)
{
    if (group && line->theirs >= 0 && fcntl(line->theirs, F_SETOWN, -group) == 0) {
        fcntl(line->theirs, F_SETFL, O_ASYNC);
    }
    close_end(&line->theirs);
}

void im_lifeline_close(im_lifeline *line)
{
    close_end(&line->theirs);
    close_end(&line->ours);
}
