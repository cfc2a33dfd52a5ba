#include <stddef.h>

void twice(const float *x, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        out[i] = 2 * x[i];
    }
}
