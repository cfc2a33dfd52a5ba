/* Whether a problem would pass an answer that takes no work: zeros, a constant, a copy of an input
 * or the answer to earlier inputs. */
#pragma once

#include "engine/checker/trial.h"

/* The ways to fake one output that have passed on every draw so far. */
typedef struct {
    double low; /* the constants from here to `high` */
    double high;
    bool copies[IM_MOST_OPERANDS]; /* by input */
    bool earlier;
} im_fakes;

typedef struct {
    im_fakes fakes[IM_MOST_OPERANDS]; /* by operand */
    uint8_t *first_answers;
    size_t draws;
} im_weakness;

/* Takes in one draw, whose `expected` is filled in. True if it needs another to be sure. */
bool im_weakness_narrow(im_weakness *weakness, const im_trial *trial);
/* As in "zeros would pass for out", or NULL if nothing would. The caller frees it. */
char *im_weakness_describe(const im_weakness *weakness, const im_layout *layout);
void im_weakness_free(im_weakness *weakness);
