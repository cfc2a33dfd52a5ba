/* OpenCL's loader, opened at run time, and the choice of a device. */
#pragma once

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define IM_CL_FUNCTIONS(X)                                                                         \
    X(clGetPlatformIDs)                                                                            \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramBuildInfo)                                                                       \
    X(clCreateKernel)                                                                              \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clSetKernelArg)                                                                              \
    X(clCreateBuffer)                                                                              \
    X(clCreateSubBuffer)                                                                           \
    X(clReleaseMemObject)                                                                          \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueFillBuffer)                                                                         \
    X(clEnqueueMigrateMemObjects)                                                                  \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clFinish)
#define IM_CL_DECLARE(name) __typeof__(name) *(name);

typedef struct {
    IM_CL_FUNCTIONS(IM_CL_DECLARE)
    cl_device_id device;
    bool is_cpu;
    cl_context context;
    cl_command_queue queue;
} im_cl;

/* `wanted` is "cpu", "gpu", "gpu:N", or "auto" for the first GPU, else the first device. */
bool im_cl_open(const char *wanted, im_cl *cl, im_error *err);
bool im_cl_ok(cl_int code, const char *doing, im_error *err);
