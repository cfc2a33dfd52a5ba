__kernel void add(__global const float *x, __global const float *y, __global float *out, ulong n)
{
    size_t i = get_global_id(0);
    if (i < n) {
        out[i] = x[i] + y[i];
    }
}
