/* The right answer, in double precision. It is also the naive baseline. */
#include <math.h>
#include <stddef.h>

void softmax(const float *x, float *out, size_t rows, size_t cols)
{
    for (size_t r = 0; r < rows; r++, x += cols, out += cols) {
        double top = x[0];
        double sum = 0;
        for (size_t c = 1; c < cols; c++) {
            top = fmax(top, x[c]);
        }
        for (size_t c = 0; c < cols; c++) {
            sum += exp(x[c] - top);
        }
        for (size_t c = 0; c < cols; c++) {
            out[c] = (float)(exp(x[c] - top) / sum);
        }
    }
}
