#include "runtime/kernel/cuda.h"

#if defined(IM_CUDA_HEADER)
#include IM_CUDA_HEADER

#include <dlfcn.h>

#define FUNCTIONS(X)                                                                               \
    X(cuInit)                                                                                      \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuCtxResetPersistingL2Cache)                                                                 \
    X(cuMemAlloc)                                                                                  \
    X(cuMemsetD8)                                                                                  \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoD)
/* The header renames functions to their current versions, so a name is expanded, then quoted. */
#define QUOTED(name) #name
#define DECLARE(name) __typeof__(name) *(name);
#define FIND(name)                                                                                 \
    c->name = (__typeof__(name) *)dlsym(library, QUOTED(name));                                    \
    found &= c->name != NULL;

struct im_cuda {
    FUNCTIONS(DECLARE)
    CUcontext context;
    char name[256];
    CUdeviceptr inputs;
    CUdeviceptr outputs;
    CUdeviceptr ballast;
    size_t ballast_bytes;
};

static bool succeeded(const im_cuda *c, CUresult result, const char *doing, im_error *err)
{
    const char *text = NULL;
    if (result == CUDA_SUCCESS) {
        return true;
    }
    c->cuGetErrorString(result, &text);
    return im_fail(err, "%s: %s (CUDA error %d)%s", doing, text ? text : "unknown", (int)result,
                   result == CUDA_ERROR_OUT_OF_MEMORY ? "; use a smaller --size" : "");
}

static bool find_functions(im_cuda *c, im_error *err)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return im_fail(err, "no NVIDIA GPU: the driver's libcuda.so.1 cannot be opened; install "
                            "the driver, or use a machine that has a GPU");
    }
    bool found = true;
    FUNCTIONS(FIND)
    return found || im_fail(err, "the NVIDIA driver lacks functions of CUDA 11; update it");
}

bool im_cuda_open(int index, im_cuda **cuda, im_error *err)
{
    im_cuda *c = *cuda = im_alloc(1, sizeof *c);
    CUdevice device = 0;
    int cache_bytes = 0;
    const char *opening = "cannot open the GPU";
    bool ok =
        find_functions(c, err) && succeeded(c, c->cuInit(0), "no NVIDIA GPU is usable", err)
        && succeeded(c, c->cuDeviceGet(&device, index), "no NVIDIA GPU has that number", err)
        && succeeded(c, c->cuDeviceGetName(c->name, sizeof c->name, device), opening, err)
        && succeeded(
            c, c->cuDeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device),
            opening, err)
        && succeeded(c, c->cuDevicePrimaryCtxRetain(&c->context, device), opening, err)
        && succeeded(c, c->cuCtxSetCurrent(c->context), opening, err);
    c->ballast_bytes = 4 * (size_t)IM_MAX(cache_bytes, 1 << 20);
    return ok && succeeded(c, c->cuMemAlloc(&c->ballast, c->ballast_bytes), opening, err);
}

const char *im_cuda_name(const im_cuda *cuda)
{
    return cuda->name;
}

static bool upload_area(const im_cuda *c, const im_shared *area, size_t used, CUdeviceptr *copy,
                        im_error *err)
{
    const char *doing = "cannot put the tensors on the GPU";
    return (*copy || succeeded(c, c->cuMemAlloc(copy, area->size), doing, err))
        && succeeded(c, c->cuMemcpyHtoD(*copy, area->data, used), doing, err);
}

bool im_cuda_upload(im_harness *h, im_error *err)
{
    im_cuda *c = h->cuda;
    const im_layout *layout = &h->layout;
    bool ok = upload_area(c, &h->inputs, layout->input_bytes, &c->inputs, err)
           && upload_area(c, &h->outputs, layout->output_bytes, &c->outputs, err);
    for (size_t i = 0; i < layout->count; i++) {
        h->places[i] =
            (i < layout->input_count ? c->inputs : c->outputs) + layout->operands[i].offset;
    }
    return ok;
}

bool im_cuda_flush(im_cuda *cuda, im_error *err)
{
    /* Devices that cannot pin lines in the cache refuse this. */
    cuda->cuCtxResetPersistingL2Cache();
    return succeeded(cuda, cuda->cuMemsetD8(cuda->ballast, 0, cuda->ballast_bytes),
                     "cannot flush the GPU's cache", err)
        && im_cuda_finish(cuda, err);
}

bool im_cuda_finish(im_cuda *cuda, im_error *err)
{
    /* The kernel may have made another context current, which has nothing to wait for. */
    CUresult result = cuda->cuCtxSetCurrent(cuda->context);
    return succeeded(cuda, result == CUDA_SUCCESS ? cuda->cuCtxSynchronize() : result,
                     "the kernel failed", err);
}

bool im_cuda_read(im_cuda *cuda, uint64_t address, void *into, size_t size, im_error *err)
{
    return succeeded(cuda, cuda->cuMemcpyDtoH(into, address, size), "cannot read the result", err);
}

bool im_cuda_copy(im_cuda *cuda, uint64_t to, uint64_t from, size_t size, im_error *err)
{
    return succeeded(cuda, cuda->cuMemcpyDtoD(to, from, size), "cannot copy on the GPU", err);
}
#else
static bool absent(im_error *err)
{
    return im_fail(err, "no NVIDIA GPU can be used, as infermeter was built without cuda.h; "
                        "install the CUDA toolkit and build again, or use --device cpu");
}

bool im_cuda_open(int index, im_cuda **cuda, im_error *err)
{
    (void)index, (void)cuda;
    return absent(err);
}

const char *im_cuda_name(const im_cuda *cuda)
{
    (void)cuda;
    return NULL;
}

bool im_cuda_upload(im_harness *h, im_error *err)
{
    (void)h;
    return absent(err);
}

bool im_cuda_flush(im_cuda *cuda, im_error *err)
{
    (void)cuda;
    return absent(err);
}

bool im_cuda_finish(im_cuda *cuda, im_error *err)
{
    (void)cuda;
    return absent(err);
}

bool im_cuda_read(im_cuda *cuda, uint64_t address, void *into, size_t size, im_error *err)
{
    (void)cuda, (void)address, (void)into, (void)size;
    return absent(err);
}

bool im_cuda_copy(im_cuda *cuda, uint64_t to, uint64_t from, size_t size, im_error *err)
{
    (void)cuda, (void)to, (void)from, (void)size;
    return absent(err);
}
#endif
