/* Shares an error rate of 5% among the looks of a test that is tried after every repeat. However
 * it stops, its last interval then covers the truth at least 95 times in 100. */
#pragma once

#include <stddef.h>

enum {
    IM_FIRST_LOOK = 4
};

/* The level of the t interval after this many repeats, which must be at least IM_FIRST_LOOK. */
double im_look_level(size_t repeats);
/* The same for a look that is the last whatever it shows, and so may spend all that is left. */
double im_last_look_level(size_t repeats);
