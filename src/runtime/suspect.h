/* A change that --explain tries on a case. */
#pragma once

#include "base/json.h"
#include "base/memory.h"

typedef struct {
    const char *cause; /* its stable name in the result */
    char *change;      /* in words */
    char *setting;     /* how to make it in one's own code */
    json_t *params;    /* what it changes in the case's; NULL if it changes the pace instead */
    double interval_ns;
} im_suspect;

/* Append with IM_PUSH; the list owns all but the causes. */
typedef struct {
    im_suspect *items;
    size_t count;
} im_suspects;
