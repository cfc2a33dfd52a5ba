/* The changes that --explain tries on a case. */
#pragma once

#include "measure/plan/plan.h"

typedef struct {
    const char *cause; /* its stable name in the result */
    char *change;      /* in words */
    char *setting;     /* how to make it in one's own code */
    json_t *params;    /* what it changes in the case's; NULL if it changes the pace instead */
    double interval_ns;
} im_suspect;

typedef struct {
    im_suspect *items;
    size_t count;
} im_suspects;

/* Those that apply to an analysed case, whose calls came `interval_ns` apart or, if that is 0,
 * back to back. */
im_suspects im_suspects_of(const im_job *job, const im_case *record, double interval_ns,
                           size_t usable_cores);
void im_suspects_free(im_suspects *suspects);
