#include "quality/neighbours.h"

#include "base/memory.h"
#include "quality/measures.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 2048,
    LEAST_ROWS = 16,
    MOST_NUMBERS = 8 << 20,
    LANES = 8,
    BLOCK = 4,
};

/* Of two cosines, for the rounding of float32. */
static const float TIE = 1e-6F;

size_t im_pool_end(size_t done, size_t total, size_t width)
{
    size_t most = IM_MAX(LEAST_ROWS, IM_MIN(MOST_ROWS, MOST_NUMBERS / IM_MAX(width, 1)));
    size_t left = total - done;
    size_t pools = IM_MAX((left + most - 1) / most, 1);
    return done + (left + pools - 1) / pools;
}

/* Vectors are padded with zeros to whole lanes. */
static size_t stride_of(const im_pool *pool)
{
    return (pool->width + LANES - 1) / LANES * LANES;
}

void im_pool_add(im_pool *pool, size_t row, const float *vector, size_t width)
{
    pool->width = width;
    size_t stride = stride_of(pool);
    if (pool->count == pool->capacity) {
        pool->capacity = 2 * pool->capacity + 1;
        pool->vectors = im_realloc(pool->vectors, pool->capacity, stride * sizeof(float));
        pool->rows = im_realloc(pool->rows, pool->capacity, sizeof *pool->rows);
    }
    double length = sqrt(im_dot(vector, vector, width));
    float *kept = pool->vectors + pool->count * stride;
    for (size_t i = 0; i < stride; i++) {
        kept[i] = i < width && length > 0 ? (float)(vector[i] / length) : 0;
    }
    pool->rows[pool->count++] = row;
}

/* Of one row with each of a block. The search is nearly all here, so it is in float32, with sums
 * that a compiler keeps in registers, and the row is read once for all of them. */
static void cosines_of(const im_pool *pool, size_t row, const size_t others[BLOCK],
                       float cosines[BLOCK])
{
    size_t stride = stride_of(pool);
    const float *a = pool->vectors + row * stride;
    float sums[BLOCK][LANES] = {0};
    for (size_t i = 0; i < stride; i += LANES) {
#pragma GCC unroll 4
        for (size_t k = 0; k < BLOCK; k++) {
            const float *b = pool->vectors + others[k] * stride;
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++) {
                sums[k][lane] += a[i + lane] * b[i + lane];
            }
        }
    }
    for (size_t k = 0; k < BLOCK; k++) {
        cosines[k] = 0;
        for (size_t lane = 0; lane < LANES; lane++) {
            cosines[k] += sums[k][lane];
        }
    }
}

size_t *im_pool_nearest(const im_pool *pool, size_t count)
{
    size_t *nearest = im_alloc(count, sizeof *nearest);
    float *best = im_alloc(count, sizeof *best);
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t block[BLOCK];
        for (size_t k = 0; k < BLOCK; k++) {
            block[k] = IM_MIN(first + k, count - 1);
            best[block[k]] = -INFINITY;
        }
        for (size_t j = 0; j < block[BLOCK - 1]; j++) {
            float cosines[BLOCK];
            cosines_of(pool, j, block, cosines);
            for (size_t k = 0; k < BLOCK; k++) {
                size_t i = block[k];
                if (j < i && cosines[k] > best[i]) {
                    nearest[i] = j;
                    best[i] = cosines[k];
                }
                if (j < i && cosines[k] > best[j]) {
                    nearest[j] = i;
                    best[j] = cosines[k];
                }
            }
        }
    }
    free(best);
    return nearest;
}

void im_pool_score(const im_pool *pool, const im_pool *reference, const size_t *nearest,
                   size_t count, im_tally *tally)
{
    size_t *own = im_pool_nearest(pool, count);
    for (size_t i = 0; count > 2 && i < count; i++) {
        float cosines[BLOCK];
        cosines_of(reference, i, (const size_t[BLOCK]){nearest[i], own[i]}, cosines);
        im_tally_add(tally, pool->rows[i], cosines[0] - cosines[1] <= TIE, 1);
    }
    free(own);
}

void im_pool_drop(im_pool *pool, size_t count)
{
    size_t stride = stride_of(pool);
    pool->count -= count;
    memmove(pool->vectors, pool->vectors + count * stride, pool->count * stride * sizeof(float));
    memmove(pool->rows, pool->rows + count, pool->count * sizeof *pool->rows);
}

void im_pool_free(im_pool *pool)
{
    free(pool->vectors);
    free(pool->rows);
    *pool = (im_pool){0};
}
