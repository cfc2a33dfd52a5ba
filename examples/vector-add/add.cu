static __global__ void add_elements(const float *x, const float *y, float *out, size_t n)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = x[i] + y[i];
    }
}

extern "C" void add(const float *x, const float *y, float *out, size_t n)
{
    add_elements<<<(unsigned)((n + 255) / 256), 256>>>(x, y, out, n);
}
