#include "base/random.h"

#include <math.h>

im_random im_random_named(uint64_t seed, const char *name)
{
    im_random random = {seed};
    do {
        random.state = im_random_next(&random) ^ (unsigned char)*name;
    } while (*name++);
    return random;
}

uint64_t im_random_below(im_random *random, uint64_t bound)
{
    /* Rejecting the short last lap keeps every value equally likely. */
    uint64_t unfair = -bound % bound;
    uint64_t value = im_random_next(random);
    while (value < unfair) {
        value = im_random_next(random);
    }
    return value % bound;
}

double im_random_uniform(im_random *random)
{
    return (double)(im_random_next(random) >> 11) * 0x1p-53;
}

double im_random_normal(im_random *random)
{
    double radius = sqrt(-2 * log(1 - im_random_uniform(random)));
    return radius * cos(2 * M_PI * im_random_uniform(random));
}

void im_random_shuffle(im_random *random, size_t *items, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        size_t other = (size_t)im_random_below(random, i);
        size_t held = items[i - 1];
        items[i - 1] = items[other];
        items[other] = held;
    }
}
