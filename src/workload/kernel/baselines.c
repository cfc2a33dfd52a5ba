#include "workload/kernel/baselines.h"

#include <string.h>

static const char PLAIN_C[] = "#include <stddef.h>\n"
                              "void add(const float *x, const float *y, float *out, size_t n)\n"
                              "{\n"
                              "    for (size_t i = 0; i < n; i++)\n"
                              "        out[i] = x[i] + y[i];\n"
                              "}\n";

static const char TORCH[] = "def add(x, y):\n"
                            "    return x + y\n";

/* On a processor, allocating the result costs more than adding. */
static const char TORCH_REUSING[] = "import torch\n"
                                    "buffers = {}\n"
                                    "def add(x, y):\n"
                                    "    if x.shape not in buffers:\n"
                                    "        buffers[x.shape] = torch.empty_like(x)\n"
                                    "    return torch.add(x, y, out=buffers[x.shape])\n";

/* A processor wants a cache line to a work item and a streaming store; a GPU wants neighbouring
 * items on neighbouring addresses. Buffers are aligned for the widest vector type. */
static const char OPENCL[] =
    "#if defined(__x86_64__) || defined(__aarch64__)\n"
    "#define STORE(value, place) __builtin_nontemporal_store(value, place)\n"
    "#endif\n"
    "#define ELEMENTS_PER_WORK_ITEM 16\n"
    "__kernel __attribute__((reqd_work_group_size(256, 1, 1)))\n"
    "void add(__global const float *x, __global const float *y, __global float *out, ulong n)\n"
    "{\n"
    "    const ulong first = get_group_id(0) * 4096, lane = get_local_id(0);\n"
    "    if (first + 4096 > n) {\n"
    "        for (ulong i = first + lane; i < n; i += 256)\n"
    "            out[i] = x[i] + y[i];\n"
    "        return;\n"
    "    }\n"
    "#ifdef STORE\n"
    "    const ulong i = first / 16 + lane;\n"
    "    STORE(((__global const float16 *)x)[i] + ((__global const float16 *)y)[i],\n"
    "          (__global float16 *)out + i);\n"
    "#else\n"
    "    for (ulong k = 0, i = first / 4 + lane; k < 4; k++, i += 256)\n"
    "        vstore4(vload4(i, x) + vload4(i, y), i, out);\n"
    "#endif\n"
    "}\n";

/* Four floats to a thread, with loads and stores that are marked as used only once. */
static const char CUDA[] =
    "#include <stddef.h>\n"
    "static __global__ void add4(const float *x, const float *y, float *out, size_t n)\n"
    "{\n"
    "    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n / 4) {\n"
    "        float4 a = __ldcs((const float4 *)x + i), b = __ldcs((const float4 *)y + i);\n"
    "        __stcs((float4 *)out + i, make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w));\n"
    "    } else if (i == n / 4) {\n"
    "        for (size_t j = 4 * i; j < n; j++)\n"
    "            out[j] = x[j] + y[j];\n"
    "    }\n"
    "}\n"
    "extern \"C\" void add(const float *x, const float *y, float *out, size_t n)\n"
    "{\n"
    "    add4<<<(unsigned)(n / 4 / 256 + 1), 256>>>(x, y, out, n);\n"
    "}\n";

im_program im_baseline_for(const im_program *submission, im_role role, bool may_compile_c)
{
    im_language language = submission->language;
    bool python = language == IM_LANGUAGE_PYTHON;
    im_program baseline = {.role = role, .device = "cpu"};
    if (role == IM_ROLE_NAIVE) {
        baseline.language = python ? language : IM_LANGUAGE_C;
        baseline.source = python ? TORCH : may_compile_c ? PLAIN_C : NULL;
    } else {
        const char *const sources[] = {
            [IM_LANGUAGE_OPENCL] = OPENCL,
            [IM_LANGUAGE_CUDA] = CUDA,
            [IM_LANGUAGE_PYTHON] = im_program_is_staged(submission) ? TORCH : TORCH_REUSING};
        baseline.language = language;
        baseline.source = sources[language];
        memcpy(baseline.device, submission->device, sizeof baseline.device);
    }
    baseline.builtin = baseline.source ? NULL : im_role_name(role);
    return baseline;
}
