/* A kernel that takes part in a run: a submission, a baseline or a problem's reference. */
#pragma once

#include "host/temporary.h"
#include "measure/plan/plan.h"

typedef enum {
    IM_LANGUAGE_C,
    IM_LANGUAGE_OPENCL,
    IM_LANGUAGE_CUDA,
    IM_LANGUAGE_PYTHON,
} im_language;

typedef enum {
    IM_ROLE_NAIVE,
    IM_ROLE_LIBRARY,
    IM_ROLE_SUBMISSION,
    IM_ROLE_REFERENCE,
} im_role;

#define IM_NO_PROGRAM SIZE_MAX

typedef struct {
    char *name;
    im_role role;
    im_language language;
    char device[24];
    char *path;          /* NULL for one of our own, which has one of these instead */
    const char *builtin; /* see runtime/kernel/kernel.h */
    const char *source;
    size_t naive; /* a submission's baselines, among the run's programs */
    size_t library;

    /* Set by im_program_build. */
    char *target;
    double compile_ns; /* 0 if nothing was compiled */
    bool lacks_openmp; /* it asks for OpenMP, and the compiler has none */
    json_t *artifact;  /* {"code"} or {"program_path"} */
    char *error;
    im_status status; /* with the error */

    /* Learnt while it is measured. */
    bool loaded;
    bool interpreted;
    bool unjudged;   /* it failed through no fault of its own */
    bool impossible; /* one of its bandwidths is */
} im_program;

/* What every program of a run is built and started with. */
typedef struct {
    const char *function;
    const char *python; /* NULL for the usual one */
    size_t threads;
    bool may_interpret; /* whether the sizes are small enough for Triton's interpreter */
    im_temporary scratch;
    char *spec_path;
} im_toolchain;

const char *im_role_name(im_role role);
const char *im_language_name(im_language language);

/* Finds the language from the file's extension, and the device from `wanted`, as --device has it.
 */
bool im_program_open(const char *path, const char *wanted, im_program *program, im_error *err);
/* Whether its tensors are copied to buffers that only its worker can reach. */
bool im_program_is_staged(const im_program *program);

/* Compiles it, or runs its Solution. A failure is kept in the program. */
void im_program_build(im_program *program, size_t number, const im_toolchain *tools,
                      const im_limits *limits);

/* The job that runs a built program on the areas with these descriptors. */
bool im_program_job(const im_program *program, const im_toolchain *tools, int inputs, int outputs,
                    im_job *job, im_error *err);
/* The params and further keys of its stage. The caller frees them. */
json_t *im_program_params(const im_program *program, const im_toolchain *tools);
json_t *im_program_stage(const im_program *program, const im_toolchain *tools);

void im_program_free(im_program *program);
