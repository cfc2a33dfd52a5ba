/* Whether each row's nearest neighbour, by cosine, is the one that it has with the reference. Rows
 * are searched in pools of a bounded size, so that time and memory grow only with their number. */
#pragma once

#include "quality/tally.h"

/* Vectors that wait for their pool to fill. Zero holds none. */
typedef struct {
    float *vectors; /* of length 1, or zeros */
    size_t *rows;
    size_t count, capacity, width;
} im_pool;

/* Where the pool ends that starts after `done` of `total` rows. Pools differ in size by 1 at most.
 */
size_t im_pool_end(size_t done, size_t total, size_t width);

/* All vectors of a pool have one width. */
void im_pool_add(im_pool *pool, size_t row, const float *vector, size_t width);
/* For each of the first `count` vectors, the nearest other of them. The caller frees the list. */
size_t *im_pool_nearest(const im_pool *pool, size_t count);
/* Scores those against the same rows of the reference, whose `nearest` are given. A neighbour that
 * the reference finds just as near counts as the same. Two rows have no choice, and get no score.
 */
void im_pool_score(const im_pool *pool, const im_pool *reference, const size_t *nearest,
                   size_t count, im_tally *tally);
/* Takes out the first `count`. */
void im_pool_drop(im_pool *pool, size_t count);
void im_pool_free(im_pool *pool);
