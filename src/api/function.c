#include "api/function.h"

#include "api/entry.h"
#include "base/file.h"
#include "base/str.h"
#include "measure/worker/serve.h"
#include "runtime/registry.h"

#include <unistd.h>

/* Registered last, it runs first, and keeps exit() from the caller's handlers and buffers. */
static void refuse_exit(void)
{
    static const char words[] = "exit() was called; return a value other than 0 to fail\n";
    im_file_write_all(STDERR_FILENO, words, sizeof words - 1);
    abort();
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the process that was forked */
    *session = (void *)(intptr_t)im_json_int(stage, "address", 0);
    uselocale(LC_GLOBAL_LOCALE);
    return atexit(refuse_exit) == 0 || im_fail(err, "out of memory; use smaller sizes");
}

static bool load(void *session, im_error *err)
{
    const im_function *function = session;
    int code = function->setup ? function->setup(function->context) : 0;
    return code == 0 || im_fail(err, "its setup returned %d; only 0 means success", code);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    (void)session, (void)err;
    json_object_set_new(
        facts, "runtime",
        json_pack("{ss ss ss}", "name", "libinfermeter", "version", IM_VERSION, "device", "cpu"));
    return true;
}

static bool bind_inputs(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    (void)session, (void)set, (void)inputs, (void)err;
    return true;
}

static bool run(void *session, size_t set, im_error *err)
{
    (void)set;
    const im_function *function = session;
    int code = function->call(function->context);
    return code == 0 || im_fail(err, "a call returned %d; only 0 means success", code);
}

static bool outputs(void *session, const im_tensors **tensors, im_error *err)
{
    static const im_tensors none = {0};
    (void)session, (void)err;
    *tensors = &none;
    return true;
}

static const im_runtime runtime = {
    .name = "function",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_inputs,
    .run = run,
    .outputs = outputs,
};

/* The library's registry. It takes the place of runtime/registry.c, which would bring in every
 * runtime; should anything call for that file, the link fails on this name. */
const im_runtime *im_runtime_named(const char *name)
{
    return im_str_equal(name, runtime.name) ? &runtime : NULL;
}

bool im_function_job(const im_function *function, im_job *job, im_error *err)
{
    json_t *keys = json_pack("{sI}", "address", (json_int_t)(intptr_t)function);
    bool ok = im_job_add_stage(job, &runtime, "function", function->name, NULL, keys, err);
    job->serve = im_serve;
    json_decref(keys);
    return ok;
}
