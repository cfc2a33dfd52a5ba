/* Kernels that are functions with C's calling convention: in a shared library, or our own. */
#include "base/str.h"
#include "engine/add/add.h"
#include "runtime/kernel/backend.h"

#include <dlfcn.h>

/* Pointers and sizes travel alike on every system that we run on, and a callee ignores the
 * arguments that it does not declare. */
typedef uint64_t word;
typedef void entry(word, word, word, word, word, word, word, word, word, word, word, word, word,
                   word, word, word);

typedef struct {
    entry *function;
    bool (*builtin)(im_harness *h, im_error *err);
    word arguments[IM_MOST_OPERANDS + IM_MOST_DIMENSIONS];
    size_t threads;
    im_simd tier;
} native;

static float *vector(const im_harness *h, size_t operand)
{
    return (float *)im_harness_host(h, operand);
}

static bool run_plain(im_harness *h, im_error *err)
{
    (void)err;
    im_add_plain(vector(h, 0), vector(h, 1), vector(h, 2), (size_t)h->layout.size.dims[0]);
    return true;
}

static bool run_tuned(im_harness *h, im_error *err)
{
    (void)err;
    const native *n = h->state;
    im_add_tuned(vector(h, 0), vector(h, 1), vector(h, 2), (size_t)h->layout.size.dims[0],
                 n->threads, n->tier);
    return true;
}

static bool run_device_copy(im_harness *h, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < IM_DEVICE_COPIES; i++) {
        ok =
            im_cuda_copy(h->cuda, h->places[2], h->places[i % 2], h->layout.operands[0].bytes, err);
    }
    return ok;
}

static bool start(im_harness *h, im_error *err)
{
    (void)err;
    const char *builtin = im_json_text(h->stage, "builtin", NULL);
    native *n = h->state = im_alloc(1, sizeof *n);
    n->threads = (size_t)im_json_int(h->params, "threads", 1);
    n->tier = im_simd_best();
    n->builtin = im_str_equal(builtin, "naive")   ? run_plain
               : im_str_equal(builtin, "library") ? run_tuned
               : im_str_equal(builtin, "copy")    ? run_device_copy
                                                  : NULL;
    return true;
}

static bool load(im_harness *h, im_error *err)
{
    native *n = h->state;
    if (n->builtin) {
        return true;
    }
    const char *name = im_json_text(h->stage, "function", "");
    void *library = dlopen(im_json_text(h->stage, "target", ""), RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return im_fail(err, "cannot load it: %s", dlerror());
    }
    n->function = (entry *)dlsym(library, name);
    return n->function
        || im_fail(err,
                   "it has no function named %s; define one that is not static, and is "
                   "extern \"C\" in C++ or CUDA",
                   name);
}

static bool describe(im_harness *h, json_t *facts, im_error *err)
{
    (void)err;
    json_object_set_new(
        facts, "runtime",
        json_pack("{ss sn ss}", "name", h->cuda ? "cuda" : "c", "version", "device", "cpu"));
    return true;
}

static bool bind(im_harness *h, im_error *err)
{
    (void)err;
    native *n = h->state;
    for (size_t i = 0; i < h->layout.count; i++) {
        n->arguments[i] = h->places[i];
    }
    for (size_t i = 0; i < h->layout.size.rank; i++) {
        n->arguments[h->layout.count + i] = (word)h->layout.size.dims[i];
    }
    return true;
}

static bool run(im_harness *h, im_error *err)
{
    const native *n = h->state;
    const word *a = n->arguments;
    if (n->builtin) {
        return n->builtin(h, err);
    }
    n->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                a[13], a[14], a[15]);
    return true;
}

const im_backend im_native_backend = {"native", start, load, describe, .bind = bind, .run = run};
