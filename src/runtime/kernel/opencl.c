/* Kernels in OpenCL C. Each tensor has a buffer that spans its guards; the kernel gets the part
 * from the tensor on. */
#include "base/str.h"
#include "base/textfile.h"
#include "engine/checker/directive.h"
#include "runtime/kernel/backend.h"
#include "runtime/kernel/opencl_api.h"

#include <string.h>

enum {
    /* A processor works on larger tensors where they lie. */
    MOST_COPIED_TO_CPU = 64 << 10,
    BALLAST_BYTES = 256 << 20,
};

typedef struct {
    im_cl cl;
    cl_kernel kernel;
    size_t elements_per_item;
    size_t local; /* 0 leaves it to the driver */
    size_t global;
    cl_mem wholes[IM_MOST_OPERANDS];
    cl_mem parts[IM_MOST_OPERANDS];
    cl_mem ballast;
} opencl;

static bool start(im_harness *h, im_error *err)
{
    opencl *o = h->state = im_alloc(1, sizeof *o);
    return im_cl_open(im_json_text(h->params, "device", "auto"), &o->cl, err);
}

static bool explain_build(const im_cl *cl, cl_program program, cl_int code, im_error *err)
{
    size_t size = 0;
    cl->clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = im_alloc(size + 1, 1);
    cl->clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    size_t length = strlen(log);
    while (length && log[length - 1] == '\n') {
        log[--length] = '\0';
    }
    im_error_write(err, "it does not compile (OpenCL error %d):\n%s", code, log);
    free(log);
    return false;
}

static bool build(opencl *o, const char *source, const char *target, const char *function,
                  im_error *err)
{
    const im_cl *cl = &o->cl;
    cl_int code = CL_SUCCESS;
    /* The compiler's messages then name the user's file, whose name must not end the string. */
    char *label = im_str_format("#line 1 \"%s\"\n", strpbrk(target, "\"\\\n") ? "kernel" : target);
    const char *texts[] = {label, source};
    cl_program program = cl->clCreateProgramWithSource(cl->context, 2, texts, NULL, &code);
    free(label);
    if (!im_cl_ok(code, "cannot read it", err)) {
        return false;
    }
    code = cl->clBuildProgram(program, 1, &cl->device, "", NULL, NULL);
    if (code != CL_SUCCESS) {
        return explain_build(cl, program, code, err);
    }
    o->kernel = cl->clCreateKernel(program, function, &code);
    if (code != CL_SUCCESS) {
        return im_fail(err, "it has no kernel named %s; define `__kernel void %s(...)`", function,
                       function);
    }
    size_t required[3] = {0};
    code = cl->clGetKernelWorkGroupInfo(o->kernel, cl->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof required, required, NULL);
    o->local = required[0];
    o->elements_per_item = im_directive_elements_per_item(source);
    return im_cl_ok(code, "cannot describe the kernel", err)
        && (required[1] * required[2] <= 1
            || im_fail(err, "kernels are launched in one dimension; use "
                            "reqd_work_group_size(N, 1, 1)"));
}

static bool load(im_harness *h, im_error *err)
{
    const char *target = im_json_text(h->stage, "target", "");
    im_buffer source = {0};
    bool ok = im_textfile_read(target, &source, err)
           && build(h->state, im_buffer_text(&source), target,
                    im_json_text(h->stage, "function", ""), err);
    im_buffer_free(&source);
    return ok;
}

static bool describe(im_harness *h, json_t *facts, im_error *err)
{
    (void)err;
    const im_cl *cl = &((opencl *)h->state)->cl;
    json_t *runtime = im_json_child_object(facts, "runtime");
    char version[1024] = "";
    char name[1024] = "";
    cl->clGetDeviceInfo(cl->device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    cl->clGetDeviceInfo(cl->device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    im_json_set_text(runtime, "name", "opencl");
    im_json_set_text(runtime, "version", version);
    im_json_set_text(runtime, "device", name);
    json_object_set_new(runtime, "is_cpu", json_boolean(cl->is_cpu));
    return true;
}

static bool is_in_place(const im_harness *h, size_t operand)
{
    const opencl *o = h->state;
    return o->cl.is_cpu && h->layout.operands[operand].bytes > MOST_COPIED_TO_CPU;
}

/* Buffers are made anew for each call, since a driver need not notice that memory has changed. */
static cl_int make_buffer(im_harness *h, size_t operand)
{
    opencl *o = h->state;
    const im_cl *cl = &o->cl;
    uint8_t *host = im_harness_host(h, operand) - IM_GUARD_BYTES;
    const cl_buffer_region part = {IM_GUARD_BYTES,
                                   h->layout.operands[operand].bytes + IM_GUARD_BYTES};
    size_t size = part.origin + part.size;
    bool in_place = is_in_place(h, operand);
    cl_int code = CL_SUCCESS;
    cl_mem whole = o->wholes[operand] =
        cl->clCreateBuffer(cl->context, CL_MEM_READ_WRITE | (in_place ? CL_MEM_USE_HOST_PTR : 0),
                           size, in_place ? host : NULL, &code);
    if (code == CL_SUCCESS && !in_place) {
        code = cl->clEnqueueWriteBuffer(cl->queue, whole, CL_TRUE, 0, size, host, 0, NULL, NULL);
    }
    if (code == CL_SUCCESS) {
        o->parts[operand] =
            cl->clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &code);
    }
    return code != CL_SUCCESS
             ? code
             : cl->clEnqueueMigrateMemObjects(cl->queue, 1, &o->parts[operand], 0, 0, NULL, NULL);
}

static bool set_arguments(im_harness *h, im_error *err)
{
    opencl *o = h->state;
    const im_layout *layout = &h->layout;
    cl_uint count = 0;
    cl_int code = o->cl.clGetKernelInfo(o->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    bool ok = code == CL_SUCCESS && count == layout->count + layout->size.rank;
    for (cl_uint i = 0; ok && i < count; i++) {
        const void *value =
            i < layout->count ? (const void *)&o->parts[i] : &layout->size.dims[i - layout->count];
        size_t size = i < layout->count ? sizeof(cl_mem) : sizeof(cl_ulong);
        ok = o->cl.clSetKernelArg(o->kernel, i, size, value) == CL_SUCCESS;
    }
    return ok
        || im_fail(err, "the kernel must take %zu __global pointers and then %zu ulong",
                   layout->count, layout->size.rank);
}

static cl_int flush_cache(opencl *o)
{
    const im_cl *cl = &o->cl;
    cl_int code = CL_SUCCESS;
    if (!o->ballast) {
        o->ballast = cl->clCreateBuffer(cl->context, CL_MEM_READ_WRITE, BALLAST_BYTES, NULL, &code);
    }
    return code != CL_SUCCESS
             ? code
             : cl->clEnqueueFillBuffer(cl->queue, o->ballast, &(cl_uint){0}, sizeof(cl_uint), 0,
                                       BALLAST_BYTES, 0, NULL, NULL);
}

static bool bind(im_harness *h, im_error *err)
{
    opencl *o = h->state;
    bool ok = true;
    for (size_t i = 0; i < h->layout.count && o->parts[i]; i++) {
        o->cl.clReleaseMemObject(o->parts[i]);
        o->cl.clReleaseMemObject(o->wholes[i]);
        o->parts[i] = NULL;
    }
    for (size_t i = 0; ok && i < h->layout.count; i++) {
        ok = im_cl_ok(make_buffer(h, i), "cannot put the tensors on the device", err);
    }
    size_t items = (h->layout.work_items - 1) / o->elements_per_item + 1;
    o->global = o->local ? ((items - 1) / o->local + 1) * o->local : items;
    return ok && set_arguments(h, err)
        && (o->cl.is_cpu || im_cl_ok(flush_cache(o), "cannot flush the device's cache", err))
        && im_cl_ok(o->cl.clFinish(o->cl.queue), "cannot put the tensors on the device", err);
}

static bool run(im_harness *h, im_error *err)
{
    const opencl *o = h->state;
    return im_cl_ok(o->cl.clEnqueueNDRangeKernel(o->cl.queue, o->kernel, 1, NULL, &o->global,
                                                 o->local ? &o->local : NULL, 0, NULL, NULL),
                    "cannot launch the kernel", err)
        && im_cl_ok(o->cl.clFinish(o->cl.queue), "the kernel failed", err);
}

static bool read_buffer(im_harness *h, size_t operand, int64_t offset, void *into, size_t size,
                        im_error *err)
{
    const opencl *o = h->state;
    const im_cl *cl = &o->cl;
    cl_mem whole = o->wholes[operand];
    size_t from = (size_t)(IM_GUARD_BYTES + offset);
    cl_int code = CL_SUCCESS;
    if (!is_in_place(h, operand)) {
        code = cl->clEnqueueReadBuffer(cl->queue, whole, CL_TRUE, from, size, into, 0, NULL, NULL);
        return im_cl_ok(code, "cannot read the result", err);
    }
    /* Mapping brings the host's memory up to date, which is free if the driver worked on it. */
    void *mapped = cl->clEnqueueMapBuffer(cl->queue, whole, CL_TRUE, CL_MAP_READ, from, size, 0,
                                          NULL, NULL, &code);
    if (code == CL_SUCCESS) {
        memmove(into, mapped, into == mapped ? 0 : size);
        code = cl->clEnqueueUnmapMemObject(cl->queue, whole, mapped, 0, NULL, NULL);
    }
    return im_cl_ok(code, "cannot read the result", err);
}

const im_backend im_opencl_backend = {
    "opencl", start, load, describe, .bind = bind, .run = run, .read = read_buffer};
