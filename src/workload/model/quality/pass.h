/* The untimed pass: calls a group's cases on all the data, a few calls at a time and side by side,
 * and scores each row as it comes, so that no more than those calls' outputs are ever held. */
#pragma once

#include "quality/judge.h"
#include "workload/model/quality/caller.h"

typedef struct {
    im_case *record;
    im_caller caller;
    im_judge judge;
    bool left; /* it has failed, or cannot be scored */
} im_entrant;

/* The first is the reference, and all have the same rows. Each gets its figures, or a warning, or,
 * if a row makes it fail, that status. An interrupted pass gives nothing. */
void im_pass_run(im_entrant *entrants, size_t count, const im_group *group,
                 const im_progress *progress);
