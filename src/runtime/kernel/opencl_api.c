#include "runtime/kernel/opencl_api.h"

#include "base/file.h"
#include "base/str.h"

#include <dlfcn.h>
#include <string.h>

#define FIND(name)                                                                                 \
    cl->name = (__typeof__(name) *)dlsym(library, #name);                                          \
    found &= cl->name != NULL;

enum {
    MOST_DEVICES = 64
};

static const char VENDORS[] = "/etc/OpenCL/vendors";

bool im_cl_ok(cl_int code, const char *doing, im_error *err)
{
    bool too_large = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_BUFFER_SIZE
                  || code == CL_OUT_OF_HOST_MEMORY;
    return code == CL_SUCCESS
        || im_fail(err, "%s: OpenCL error %d%s", doing, code,
                   too_large ? ", for lack of memory; use a smaller --size"
                             : ", which CL/cl.h names");
}

static bool find_functions(const char *path, im_cl *cl)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return false;
    }
    bool found = true;
    IM_CL_FUNCTIONS(FIND)
    return found;
}

static cl_uint list_platforms(im_cl *cl, cl_platform_id *platforms)
{
    static const char *const loaders[] = {
        "libOpenCL.so.1",
#if defined(IM_OPENCL_LIBRARY)
        IM_OPENCL_LIBRARY,
#endif
        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    };
    /* A loader that came with the build looks for drivers under its own prefix. */
    if (im_file_is_folder(VENDORS)) {
        setenv("OCL_ICD_VENDORS", VENDORS, 0);
    }
    for (size_t i = 0; i < IM_COUNT(loaders); i++) {
        cl_uint count = 0;
        if (find_functions(loaders[i], cl)
            && cl->clGetPlatformIDs(MOST_DEVICES, platforms, &count) == CL_SUCCESS && count) {
            return IM_MIN(count, MOST_DEVICES);
        }
    }
    return 0;
}

/* Counts through the devices of every platform. */
static bool choose(im_cl *cl, const cl_platform_id *platforms, cl_uint platform_count,
                   cl_device_type type, size_t index)
{
    for (cl_uint i = 0; i < platform_count; i++) {
        cl_device_id devices[MOST_DEVICES];
        cl_uint count = 0;
        if (cl->clGetDeviceIDs(platforms[i], type, MOST_DEVICES, devices, &count) != CL_SUCCESS) {
            continue;
        }
        count = IM_MIN(count, MOST_DEVICES);
        if (index < count) {
            cl->device = devices[index];
            return true;
        }
        index -= count;
    }
    return false;
}

bool im_cl_open(const char *wanted, im_cl *cl, im_error *err)
{
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint count = list_platforms(cl, platforms);
    if (count == 0) {
        return im_fail(err,
                       "no OpenCL driver was found; install your GPU's, or PoCL for the CPU "
                       "(pocl-opencl-icd), or point OCL_ICD_VENDORS at a folder of .icd files");
    }
    const char *number = strchr(wanted, ':');
    cl_device_type type = im_str_equal(wanted, "cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    if (!choose(cl, platforms, count, type, number ? strtoul(number + 1, NULL, 10) : 0)
        && !(im_str_equal(wanted, "auto") && choose(cl, platforms, count, CL_DEVICE_TYPE_ALL, 0))) {
        return im_fail(err,
                       "OpenCL has no such device as %s; install its driver, or give another "
                       "--device",
                       wanted);
    }
    cl_int code = cl->clGetDeviceInfo(cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cl->is_cpu = type & CL_DEVICE_TYPE_CPU;
    if (code == CL_SUCCESS) {
        cl->context = cl->clCreateContext(NULL, 1, &cl->device, NULL, NULL, &code);
    }
    if (code == CL_SUCCESS) {
        cl->queue = cl->clCreateCommandQueue(cl->context, cl->device, 0, &code);
    }
    return im_cl_ok(code, "cannot open the device", err);
}
