#include "stats/looks.h"

static const double EARLY_ERROR = 0.04;
/* Kept for the last look, so that a long run does not end on a needlessly wide interval. */
static const double RESERVED_ERROR = 0.01;

static double unspent_before(size_t repeats)
{
    return repeats > IM_FIRST_LOOK ? EARLY_ERROR * IM_FIRST_LOOK / (double)repeats : EARLY_ERROR;
}

double im_look_level(size_t repeats)
{
    return 1 - (unspent_before(repeats) - unspent_before(repeats + 1));
}

double im_last_look_level(size_t repeats)
{
    return 1 - (unspent_before(repeats) + RESERVED_ERROR);
}
