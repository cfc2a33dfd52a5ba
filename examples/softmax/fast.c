/* A submission: rows shared among threads, and one exponential for each element. */
#include <math.h>
#include <stddef.h>

static void softmax_row(const float *x, float *out, size_t cols)
{
    float top = x[0];
    float sum = 0;
#pragma omp simd reduction(max : top)
    for (size_t c = 1; c < cols; c++) {
        top = x[c] > top ? x[c] : top;
    }
    for (size_t c = 0; c < cols; c++) {
        /* Anything smaller is within the tolerance of 0, and slow to compute. */
        out[c] = x[c] - top < -30 ? 0 : expf(x[c] - top);
        sum += out[c];
    }
    const float scale = 1 / sum;
    for (size_t c = 0; c < cols; c++) {
        out[c] *= scale;
    }
}

void softmax(const float *x, float *out, size_t rows, size_t cols)
{
#pragma omp parallel for
    for (size_t r = 0; r < rows; r++) {
        softmax_row(x + r * cols, out + r * cols, cols);
    }
}
