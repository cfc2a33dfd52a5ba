#include <stddef.h>

void add(const float *x, const float *y, float *out, size_t n)
{
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        out[i] = x[i] + y[i];
    }
}
