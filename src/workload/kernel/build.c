/* Turns a program into what its worker loads. */
#include "workload/kernel/program.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/str.h"
#include "base/textfile.h"
#include "base/units.h"
#include "host/clock.h"
#include "host/process.h"
#include "measure/supervisor/throwaway.h"
#include "runtime/kernel/kernel.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_SOURCE_BYTES = 64 << 20,
    /* A compiler's first messages are the ones that matter. */
    SHOWN_BYTES = 3000,
};

typedef struct {
    im_program *program;
    const im_toolchain *tools;
    const im_limits *limits;
    char *stem;     /* of the files made for it */
    im_buffer text; /* its source, as UTF-8 */
} building;

static bool write_text(const char *path, const char *text, im_error *err)
{
    return im_file_write(path, (im_bytes){(const uint8_t *)text, strlen(text)}, err);
}

static bool read_source(building *b, im_error *err)
{
    if (b->program->source) {
        im_buffer_puts(&b->text, b->program->source);
        return true;
    }
    im_file file = {0};
    bool ok = im_file_map(b->program->path, &file, err)
           && (file.bytes.size <= MOST_SOURCE_BYTES
               || im_fail(err, "%s is over 64 MB; name a source file", b->program->path))
           && im_textfile_decode(file.bytes, &b->text, NULL, err);
    im_file_unmap(&file);
    return ok;
}

static void add_words(json_t *command, const char *words)
{
    while (words && *(words += strspn(words, " \t"))) {
        size_t length = strcspn(words, " \t");
        json_array_append_new(command, json_stringn_nocheck(words, length));
        words += length;
    }
}

static void add_word(json_t *command, char *word)
{
    json_array_append_new(command, json_string_nocheck(word));
    free(word);
}

/* Not every compiler has OpenMP, so only a source that wants it asks for it. */
static bool wants_openmp(const char *source)
{
    for (const char *at = source; (at = strstr(at, "omp")); at++) {
        if (at > source && strchr(" \t\"<(", at[-1]) && at[3] && strchr(" \t._", at[3])) {
            return true;
        }
    }
    return strstr(source, "_OPENMP") != NULL;
}

static json_t *compiler_command(const building *b, const char *source, const char *openmp)
{
    bool cuda = b->program->language == IM_LANGUAGE_CUDA;
    json_t *command = json_array();
    /* A compiler that is killed leaves its temporary files. */
    add_words(command, "env");
    add_word(command, im_str_format("TMPDIR=%s", b->tools->scratch.path));
    add_words(command, cuda ? im_env("NVCC", "nvcc") : im_env("CC", "cc"));
    add_words(command, cuda ? "-O3 -arch=native -shared -Xcompiler -fPIC"
                            : "-O3 -march=native -shared -fPIC -pthread");
    add_words(command, !cuda && wants_openmp(im_buffer_text(&b->text)) ? openmp : "");
    if (b->program->path) {
        add_words(command, "-I");
        add_word(command, im_path_folder(b->program->path));
    }
    add_word(command, im_str_copy(source));
    add_words(command, "-o");
    add_word(command, im_str_copy(b->program->target));
    add_words(command, cuda ? im_env("NVCCFLAGS", "") : im_env("CFLAGS", ""));
    add_words(command, "-lm");
    return command;
}

static bool await_compiler(building *b, pid_t pid, int *status, im_error *err)
{
    int64_t start_ns = im_clock_ns();
    double elapsed_ns = 0;
    while (!im_process_has_ended(pid) && !im_limits_interrupted(b->limits)
           && elapsed_ns < b->limits->timeout_ns) {
        im_clock_sleep_until(im_clock_ns() + 1000000);
        elapsed_ns = (double)(im_clock_ns() - start_ns);
    }
    bool ended = im_process_has_ended(pid);
    *status = im_process_end(pid);
    b->program->compile_ns = elapsed_ns;
    b->program->status = ended ? IM_STATUS_FAILED : IM_STATUS_TIMEOUT;
    return ended
        || im_fail(err, "compiling took more than %s; raise --timeout if that is expected",
                   im_units_time(b->limits->timeout_ns).text);
}

static bool explain_compiler(const building *b, int status, int output, im_error *err)
{
    char printed[SHOWN_BYTES + 1];
    ssize_t size = pread(output, printed, SHOWN_BYTES, 0);
    while (size > 0 && printed[size - 1] == '\n') {
        size--;
    }
    printed[IM_MAX(size, 0)] = '\0';
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
        return im_fail(err, "%s",
                       b->program->language == IM_LANGUAGE_CUDA
                           ? "nvcc was not found; install the CUDA toolkit, or name it in NVCC"
                           : "no C compiler was found; install one, or name it in CC");
    }
    return im_fail(err, "it does not compile:\n%s", printed);
}

static bool run_compiler(building *b, const json_t *command, im_error *err)
{
    const char **argv = im_alloc(json_array_size(command) + 1, sizeof *argv);
    for (size_t i = 0; i < json_array_size(command); i++) {
        argv[i] = json_string_value(json_array_get(command, i));
    }
    im_launch launch = {argv, .output = -1};
    pid_t pid = 0;
    int status = 0;
    bool ok = im_file_scratch(&launch.output, err) && im_process_start(&launch, &pid, err)
           && await_compiler(b, pid, &status, err)
           && (status == 0 || explain_compiler(b, status, launch.output, err));
    if (launch.output >= 0) {
        close(launch.output);
    }
    free(argv);
    return ok;
}

static bool compile_with(building *b, const char *source, const char *openmp, im_error *err)
{
    json_t *command = compiler_command(b, source, openmp);
    bool ok = run_compiler(b, command, err);
    json_decref(command);
    return ok;
}

/* Apple's clang refuses the usual flag, and has OpenMP only where libomp was installed. */
static bool compile_source(building *b, const char *source, im_error *err)
{
    bool ok = compile_with(b, source, "-fopenmp", err);
    if (ok || !strstr(err->message, "unsupported option '-fopenmp'")) {
        return ok;
    }
    b->program->lacks_openmp = !compile_with(b, source, "-Xpreprocessor -fopenmp -lomp", err);
    return !b->program->lacks_openmp || compile_with(b, source, "", err);
}

/* The compiler reads a clean copy, and its messages name the original. */
static bool compile(building *b, im_error *err)
{
    im_program *program = b->program;
    const char *shown =
        program->path && !strpbrk(program->path, "\"\\\n") ? program->path : "kernel";
    char *text = im_str_format("#line 1 \"%s\"\n%s\n", shown, im_buffer_text(&b->text));
    char *source = im_str_format("%s.%s", b->stem, program->language == IM_LANGUAGE_C ? "c" : "cu");
    program->target = im_str_format("%s.so", b->stem);
    bool ok = write_text(source, text, err) && compile_source(b, source, err);
    free(source);
    free(text);
    return ok;
}

static bool adopt_artifact(building *b, const json_t *artifact, im_error *err)
{
    im_program *program = b->program;
    const char *code = im_json_text(artifact, "code", NULL);
    const char *path = im_json_text(artifact, "program_path", "");
    json_decref(program->artifact);
    program->artifact = json_pack("{ss}", code ? "code" : "program_path", code ? code : path);
    /* The file stays for the whole run, since Triton reads a kernel's source when it first runs. */
    program->target = code ? im_str_format("%s.py", b->stem) : im_str_copy(path);
    return !code || write_text(program->target, code, err);
}

static bool solve(building *b, im_error *err)
{
    json_t *params = im_program_params(b->program, b->tools);
    json_t *stage = im_program_stage(b->program, b->tools);
    im_job job = {0};
    im_answer answer = {.status = IM_STATUS_FAILED};
    im_json_set_text(stage, "spec_path", b->tools->spec_path);
    bool ok =
        im_job_add_stage(&job, &im_python_solution, "solve", b->program->path, params, stage, err)
        && im_ask(&job, 0, IM_ASK_FACTS, b->limits, &answer, err)
        && adopt_artifact(b, json_object_get(answer.facts, "artifact"), err);
    b->program->status = answer.status;
    im_answer_free(&answer);
    im_job_free(&job);
    json_decref(stage);
    json_decref(params);
    return ok;
}

static bool use_as_it_is(im_program *program, im_error *err)
{
    /* With a folder, or dlopen would search the system's. */
    program->target = im_str_format("%s%s", strchr(program->path, '/') ? "" : "./", program->path);
    return im_file_exists(program->path)
        || im_fail(err, "%s does not exist; check the path", program->path);
}

static bool build(building *b, im_error *err)
{
    im_program *program = b->program;
    if (program->path
        && (im_str_ends(program->path, ".so") || im_str_ends(program->path, ".dylib"))) {
        return use_as_it_is(program, err);
    }
    if (!read_source(b, err)) {
        return false;
    }
    bool python = program->language == IM_LANGUAGE_PYTHON;
    if (!python && program->language != IM_LANGUAGE_OPENCL) {
        return compile(b, err);
    }
    if (program->source) {
        program->target = im_str_format("%s.%s", b->stem, python ? "py" : "cl");
        return write_text(program->target, program->source, err);
    }
    if (!python) {
        program->target = im_str_copy(program->path);
        return true;
    }
    /* Looking first spares a plain kernel an import of torch. */
    bool solves =
        program->role == IM_ROLE_SUBMISSION && strstr(im_buffer_text(&b->text), "Solution");
    return solves ? solve(b, err) : use_as_it_is(program, err);
}

void im_program_build(im_program *program, size_t number, const im_toolchain *tools,
                      const im_limits *limits)
{
    if (program->builtin || program->error) {
        return;
    }
    building b = {
        program, tools, limits, im_str_format("%s/kernel_%zu", tools->scratch.path, number), {0}};
    im_error err = {0};
    char *absolute = program->path ? realpath(program->path, NULL) : NULL;
    program->artifact = json_pack("{so}", "program_path", im_json_from_text(absolute));
    program->status = IM_STATUS_FAILED;
    if (!build(&b, &err)) {
        program->error = im_str_copy(err.message);
    }
    free(absolute);
    im_buffer_free(&b.text);
    free(b.stem);
}
