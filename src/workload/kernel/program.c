#include "workload/kernel/program.h"

#include "base/str.h"
#include "host/machine.h"
#include "runtime/kernel/kernel.h"

#include <stdio.h>
#include <string.h>

const char *im_role_name(im_role role)
{
    static const char *const names[] = {"naive", "library", "submission", "reference"};
    return names[role];
}

const char *im_language_name(im_language language)
{
    static const char *const names[] = {"C", "OpenCL", "CUDA", "Python"};
    return names[language];
}

static bool find_language(const char *path, im_language *language, im_error *err)
{
    static const struct {
        const char *extension;
        im_language language;
    } kinds[] = {{".c", IM_LANGUAGE_C},     {".so", IM_LANGUAGE_C},
                 {".dylib", IM_LANGUAGE_C}, {".cl", IM_LANGUAGE_OPENCL},
                 {".cu", IM_LANGUAGE_CUDA}, {".py", IM_LANGUAGE_PYTHON}};
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        if (im_str_ends(path, kinds[i].extension)) {
            *language = kinds[i].language;
            return true;
        }
    }
    return im_fail(err, "%s is in no language that we know; name a .c, .so, .cl, .cu or .py file",
                   path);
}

bool im_program_open(const char *path, const char *wanted, im_program *program, im_error *err)
{
    program->path = im_str_copy(path);
    if (!find_language(path, &program->language, err)) {
        return false;
    }
    bool gpu = im_str_starts(wanted, "gpu") || im_str_starts(wanted, "cuda");
    bool automatic = im_str_equal(wanted, "auto");
    const char *number = strchr(wanted, ':') ? strchr(wanted, ':') : ":0";
    if (program->language == IM_LANGUAGE_OPENCL) {
        snprintf(program->device, sizeof program->device, "%s%s", gpu ? "gpu" : wanted,
                 gpu ? number : "");
        return true;
    }
    if (program->language == IM_LANGUAGE_C && gpu && !im_str_ends(path, ".c")) {
        program->language = IM_LANGUAGE_CUDA;
    }
    bool cuda = program->language == IM_LANGUAGE_CUDA;
    /* Decided here and not by the worker, since what is trusted depends on it. */
    gpu |= automatic
        && (cuda || (program->language == IM_LANGUAGE_PYTHON && im_machine_has_nvidia_driver()));
    snprintf(program->device, sizeof program->device, "%s%s", gpu ? "cuda" : "cpu",
             gpu ? number : "");
    return program->language == IM_LANGUAGE_PYTHON || cuda == gpu
        || im_fail(err, "%s is %s, which does not run on a %s; use --device %s", path,
                   im_language_name(program->language), gpu ? "GPU" : "CPU", gpu ? "cpu" : "gpu");
}

bool im_program_is_staged(const im_program *program)
{
    return program->language == IM_LANGUAGE_OPENCL || !im_str_equal(program->device, "cpu");
}

json_t *im_program_params(const im_program *program, const im_toolchain *tools)
{
    json_t *params = json_object();
    bool plain_loop =
        program->language == IM_LANGUAGE_C && program->role == IM_ROLE_NAIVE && !program->path;
    im_json_set_int(params, "threads", plain_loop ? 1 : (int64_t)tools->threads);
    im_json_set_text(params, "device", program->device);
    if (tools->python && program->language == IM_LANGUAGE_PYTHON) {
        im_json_set_text(params, "python", tools->python);
    }
    return params;
}

static json_t *environment(const im_program *program, const im_toolchain *tools)
{
    static const char *const folders[] = {
        "TMPDIR",           "POCL_CACHE_DIR",       "CUDA_CACHE_PATH",
        "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR"};
    json_t *variables = json_object();
    char threads[24];
    snprintf(threads, sizeof threads, "%zu", tools->threads);
    for (size_t i = 0; i < IM_COUNT(folders); i++) {
        im_json_set_text(variables, folders[i], tools->scratch.path);
    }
    im_json_set_text(variables, "OMP_NUM_THREADS", threads);
    im_json_set_text(variables, "POCL_MAX_PTHREAD_COUNT", threads);
    /* A pool is stopped between calls, so its spinning gains nothing, and it would keep a core from
     * the thread that it waits for or from the supervisor's clock. */
    if (!getenv("OMP_WAIT_POLICY") && !getenv("GOMP_SPINCOUNT") && !getenv("KMP_BLOCKTIME")) {
        im_json_set_text(variables, "GOMP_SPINCOUNT", "1000");
        im_json_set_text(variables, "KMP_BLOCKTIME", "0");
    }
    if (tools->may_interpret && im_str_equal(program->device, "cpu")
        && !getenv("TRITON_INTERPRET")) {
        im_json_set_text(variables, "TRITON_INTERPRET", "1");
    }
    return variables;
}

json_t *im_program_stage(const im_program *program, const im_toolchain *tools)
{
    static const char *const backends[] = {"native", "opencl", "native", "python"};
    return json_pack("{ss ss ss* sb so}", "backend", backends[program->language], "function",
                     tools->function, "builtin", program->builtin, "reference",
                     program->role == IM_ROLE_REFERENCE || program->role == IM_ROLE_NAIVE,
                     "environment", environment(program, tools));
}

bool im_program_job(const im_program *program, const im_toolchain *tools, int inputs, int outputs,
                    im_job *job, im_error *err)
{
    if (program->error) {
        return im_fail(err, "%s", program->error);
    }
    json_t *params = im_program_params(program, tools);
    json_t *stage = im_program_stage(program, tools);
    *IM_PUSH(job->descriptors, job->descriptor_count) = inputs;
    *IM_PUSH(job->descriptors, job->descriptor_count) = outputs;
    bool ok = im_job_add_stage(
        job, program->language == IM_LANGUAGE_PYTHON ? &im_python_kernel : &im_kernel, "kernel",
        program->target ? program->target : "", params, stage, err);
    json_decref(stage);
    json_decref(params);
    return ok;
}

void im_program_free(im_program *program)
{
    free(program->name);
    free(program->path);
    free(program->target);
    free(program->error);
    json_decref(program->artifact);
    *program = (im_program){0};
}
