/* See shim.h. build.c defines the HAS_ macros by what it finds in the headers. */
#include "shim.h"

#include <llama.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library's log and its backends are the process's own, and so is this. */
static struct {
    char failure[1024];
    ggml_backend_reg_t cpu;
    struct llama_context *context;
    const struct llama_vocab *vocabulary;
    bool rewinds;
} state;

/* The first error is the cause, and those after it only say that their caller gave up. */
static bool fail(const char *reason)
{
    if (!state.failure[0]) {
        snprintf(state.failure, sizeof state.failure, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
    return false;
}

static void listen(enum ggml_log_level level, const char *text, void *unused)
{
    (void)unused;
    if (level == GGML_LOG_LEVEL_ERROR) {
        fail(text);
    }
}

static const char *failure(void)
{
    return state.failure;
}

static ggml_backend_dev_t cpu_device(void)
{
    return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
}

/* Backends are linked in, or lie beside the library, or in a folder that the build knows. */
static bool start(const char *folder)
{
    llama_log_set(listen, NULL);
    if (!cpu_device()) {
        ggml_backend_load_all_from_path(folder);
    }
    if (!cpu_device()) {
        ggml_backend_load_all();
    }
    llama_backend_init();
    state.failure[0] = '\0';
    state.cpu = cpu_device() ? ggml_backend_dev_backend_reg(cpu_device()) : NULL;
    /* With room for a structure that is larger than the header says. */
    volatile struct {
        struct llama_context_params params;
        char room[1024];
    } usual = {llama_context_default_params(), {0}};
    return (state.cpu || fail("it has no backend for the CPU"))
        && ((usual.params.type_k == GGML_TYPE_F16 && usual.params.type_v == GGML_TYPE_F16)
            || fail("the llama.h near it belongs to another build"));
}

static const char *version(void)
{
#if defined(HAS_VERSION)
    return ggml_version();
#else
    return NULL;
#endif
}

static const char *feature_at(size_t index)
{
    ggml_backend_get_features_t list =
        (ggml_backend_get_features_t)ggml_backend_reg_get_proc_address(state.cpu,
                                                                       "ggml_backend_get_features");
    return list ? list(state.cpu)[index].name : NULL;
}

static const char *device_at(size_t index)
{
    for (size_t i = 0; i < ggml_backend_dev_count(); i++) {
        ggml_backend_dev_t device = ggml_backend_dev_get(i);
        enum ggml_backend_dev_type type = ggml_backend_dev_type(device);
        if (type != GGML_BACKEND_DEVICE_TYPE_CPU && type != GGML_BACKEND_DEVICE_TYPE_ACCEL
            && index-- == 0) {
            return ggml_backend_dev_name(device);
        }
    }
    return NULL;
}

static enum ggml_type type_named(const char *name, enum ggml_type usual)
{
    for (int i = 0; name && i < GGML_TYPE_COUNT; i++) {
        const char *known = ggml_type_name((enum ggml_type)i);
        if (known && strcmp(known, name) == 0) {
            return (enum ggml_type)i;
        }
    }
    return usual;
}

static void configure(const im_llama_request *request, struct llama_context_params *params)
{
    params->n_threads = params->n_threads_batch = (int32_t)request->threads;
    params->n_batch = request->batch < 0 ? params->n_batch : (uint32_t)request->batch;
    params->n_ubatch = request->micro_batch < 0 ? params->n_ubatch : (uint32_t)request->micro_batch;
    /* As in llama.cpp's own programs, a sliding window keeps only its own tokens. */
    params->swa_full = false;
    if (request->flash_attention >= 0) {
#if defined(HAS_FLASH_TYPE)
        params->flash_attn_type = request->flash_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED
                                                           : LLAMA_FLASH_ATTN_TYPE_DISABLED;
#else
        params->flash_attn = request->flash_attention;
#endif
    }
    params->type_k = type_named(request->key_type, params->type_k);
    params->type_v = type_named(request->value_type, params->type_v);
}

/* Without a pool, a build that lacks OpenMP would start its threads anew for every token. */
static void keep_threads(int threads)
{
    typedef ggml_threadpool_t pool_maker(struct ggml_threadpool_params * params);
    pool_maker *make =
        (pool_maker *)ggml_backend_reg_get_proc_address(state.cpu, "ggml_threadpool_new");
    struct ggml_threadpool_params params = ggml_threadpool_params_default(threads);
    if (make) {
        llama_attach_threadpool(state.context, make(&params), NULL);
    }
}

static struct llama_model *load_model(const im_llama_request *request)
{
    static ggml_backend_dev_t devices[2];
    struct llama_model_params params = llama_model_default_params();
    devices[0] = request->device ? ggml_backend_dev_by_name(request->device) : NULL;
    params.devices = devices;
    params.n_gpu_layers = !request->device        ? 0
                        : request->gpu_layers < 0 ? INT16_MAX
                                                  : (int32_t)request->gpu_layers;
    return llama_model_load_from_file(request->path, params);
}

static void describe(const struct llama_model *model, im_llama_loaded *loaded)
{
    state.vocabulary = llama_model_get_vocab(model);
    state.rewinds = !llama_model_is_recurrent(model) && llama_model_n_swa(model) == 0;
#if defined(HAS_HYBRIDS)
    state.rewinds = state.rewinds && !llama_model_is_hybrid(model);
#endif
    loaded->vocabulary = (size_t)llama_vocab_n_tokens(state.vocabulary);
    loaded->context = (size_t)llama_model_n_ctx_train(model);
    loaded->rewinds = state.rewinds;
}

static bool load(const im_llama_request *request, im_llama_loaded *loaded)
{
    enum {
        LEAST_CAPACITY = 64
    };
    struct llama_context_params params = llama_context_default_params();
    configure(request, &params);
    struct llama_model *model = load_model(request);
    if (!model) {
        return fail("it gave no reason");
    }
    describe(model, loaded);
    size_t capacity = (size_t)request->capacity;
    capacity = loaded->context && capacity > loaded->context ? loaded->context : capacity;
    params.n_ctx = capacity < LEAST_CAPACITY ? LEAST_CAPACITY : (uint32_t)capacity;
    state.context = llama_init_from_model(model, params);
    if (!state.context) {
        return fail("it could not make a context");
    }
    keep_threads((int)request->threads);
    state.failure[0] = '\0';
    return (!llama_model_has_encoder(model) && llama_get_memory(state.context))
        || fail("the model has an encoder, and only plain decoders are run from GGUF");
}

static bool feed_batch(const int32_t *ids, size_t count, float *all)
{
    size_t width = (size_t)llama_vocab_n_tokens(state.vocabulary);
    struct llama_batch batch = llama_batch_get_one((llama_token *)ids, (int32_t)count);
    int8_t *wanted = all ? malloc(count) : NULL;
    if (all && !wanted) {
        return fail("memory ran out");
    }
    batch.logits = wanted ? memset(wanted, 1, count) : NULL;
    bool ok = llama_decode(state.context, batch) == 0 || fail("its cache has no room for a batch");
    for (size_t i = 0; ok && all && i < count; i++) {
        memcpy(all + i * width, llama_get_logits_ith(state.context, (int32_t)i),
               width * sizeof *all);
    }
    free(wanted);
    return ok;
}

/* Fetching logits waits for the device. */
static const float *feed(const int32_t *ids, size_t count, float *all)
{
    size_t most = llama_n_batch(state.context);
    size_t width = (size_t)llama_vocab_n_tokens(state.vocabulary);
    for (size_t done = 0; done < count; done += most) {
        if (!feed_batch(ids + done, count - done < most ? count - done : most,
                        all ? all + done * width : NULL)) {
            return NULL;
        }
    }
    return llama_get_logits_ith(state.context, -1);
}

static bool truncate_to(size_t depth)
{
    llama_memory_t memory = llama_get_memory(state.context);
    if (depth && state.rewinds && llama_memory_seq_rm(memory, 0, (llama_pos)depth, -1)) {
        return true;
    }
    llama_memory_clear(memory, false);
    return false;
}

static size_t cache_bytes(void)
{
    return llama_state_seq_get_size(state.context, 0);
}

static bool has_tokenizer(void)
{
    return llama_vocab_type(state.vocabulary) != LLAMA_VOCAB_TYPE_NONE;
}

static int32_t tokenize(const char *text, int32_t size, int32_t *ids, int32_t room)
{
    return has_tokenizer() ? llama_tokenize(state.vocabulary, text, size, ids, room, true, true)
                           : -1;
}

static int32_t spell(int32_t id, char *text, int32_t room)
{
    return has_tokenizer() && id >= 0 && id < llama_vocab_n_tokens(state.vocabulary)
             ? llama_token_to_piece(state.vocabulary, id, text, room, 0, false)
             : 0;
}

static bool ends_answer(int32_t id)
{
    return llama_vocab_is_eog(state.vocabulary, id);
}

const im_llama_shim im_llama_shim_table = {
    failure, start,       version,     feature_at, device_at, load,
    feed,    truncate_to, cache_bytes, tokenize,   spell,     ends_answer,
};
