#include "runtime/llamacpp/runtime.h"

#include "base/file.h"
#include "base/str.h"
#include "format/gguf/gguf.h"
#include "runtime/llamacpp/build.h"
#include "runtime/llamacpp/instructions.h"
#include "runtime/llamacpp/settings.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    const json_t *stage;
    im_llama_build build;
    const im_llama_shim *shim;
    im_llama_request request;
    im_llama_loaded loaded;
    float *all_logits;
    size_t all_rows; /* that they have room for */
} llama_session;

static bool find_build(const json_t *params, im_llama_build *build, im_error *err)
{
    return im_llama_build_find(im_json_text(params, "llama_lib", NULL), build, err);
}

static bool check_options(const json_t *params, im_error *err)
{
    return im_llama_read_settings(params, &(im_llama_request){0}, err);
}

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    (void)command;
    const char *target = im_json_text(stage, "target", "");
    im_llama_build build = {0};
    bool ok = (!*target || json_object_get(stage, "decoder")
               || im_fail(err,
                          "%s is a GGUF model, which takes tokens and no tensors; time it with "
                          "`infermeter generate`",
                          target))
           && find_build(json_object_get(stage, "params"), &build, err)
           && im_llama_build_compile(&build, err);
    im_llama_build_free(&build);
    return ok;
}

static bool open_library(llama_session *s, im_error *err)
{
    void *shim =
        dlopen(s->build.library, RTLD_NOW | RTLD_GLOBAL) ? dlopen(s->build.shim, RTLD_NOW) : NULL;
    s->shim = shim ? dlsym(shim, IM_LLAMA_SHIM) : NULL;
    char *folder = im_path_folder(s->build.library);
    bool ok = (s->shim && s->shim->start(folder))
           || im_fail(err, "cannot use %s as llama.cpp: %s; name a working build with --llama-lib",
                      s->build.library, s->shim ? s->shim->failure() : dlerror());
    free(folder);
    return ok;
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    const json_t *params = json_object_get(stage, "params");
    llama_session *s = *session = im_alloc(1, sizeof *s);
    s->stage = stage;
    return im_llama_read_settings(params, &s->request, err) && find_build(params, &s->build, err)
        && open_library(s, err)
        && im_llama_find_device(s->shim, im_json_text(params, "device", "cpu"), &s->request.device,
                                err);
}

static void add_instruction_sets(const json_t *sets, im_buffer *out)
{
    for (size_t i = 0; i < json_array_size(sets); i++) {
        im_buffer_printf(out, "%s%s", i ? " " : "", json_string_value(json_array_get(sets, i)));
    }
    im_buffer_puts(out, json_array_size(sets) ? "" : "no vector instructions");
}

static bool survey(const json_t *stage, im_buffer *line, im_error *err)
{
    void *session = NULL;
    if (!start(stage, &session, err)) {
        return false;
    }
    const llama_session *s = session;
    json_t *sets = im_llama_instruction_sets(s->shim);
    im_buffer_printf(line, "%s, using ", s->build.library);
    add_instruction_sets(sets, line);
    im_buffer_puts(line, "; devices: ");
    im_llama_list_devices(s->shim, line);
    json_decref(sets);
    return true;
}

static bool load(void *session, im_error *err)
{
    llama_session *s = session;
    s->request.path = im_json_text(s->stage, "target", "");
    s->request.capacity = im_json_int(json_object_get(s->stage, "decoder"), "capacity", 0);
    return s->shim->load(&s->request, &s->loaded)
        || im_fail(err,
                   "llama.cpp cannot run it: %s; check the model and any --set, or name "
                   "another build with --llama-lib",
                   s->shim->failure());
}

static void warn_of_unused_set(const llama_session *s, const json_t *sets, json_t *facts)
{
    const char *unused = im_llama_unused_set(sets, im_simd_best());
    if (!unused || s->request.device) {
        return;
    }
    im_buffer message = {0};
    im_buffer_puts(&message, "this build of llama.cpp uses ");
    add_instruction_sets(sets, &message);
    im_buffer_printf(&message,
                     ", and the processor has %s; one built with -DGGML_NATIVE=ON may be "
                     "much faster",
                     unused);
    json_array_append_new(im_json_child_array(facts, "warnings"),
                          json_pack("{ss so}", "code", "instruction_sets", "message",
                                    im_json_from_text(message.data)));
    im_buffer_free(&message);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    (void)err;
    const llama_session *s = session;
    json_t *runtime = im_json_child_object(facts, "runtime");
    json_t *sets = im_llama_instruction_sets(s->shim);
    char *version = s->shim->version() ? im_str_format("ggml-%s", s->shim->version()) : NULL;
    im_json_set_text(runtime, "name", im_llama.name);
    im_json_set_text(runtime, "version", version);
    im_json_set_text(runtime, "device", s->request.device ? s->request.device : "cpu");
    im_json_set_text(runtime, "library", s->build.library);
    warn_of_unused_set(s, sets, facts);
    if (!s->request.device && s->request.gpu_layers > 0) {
        json_array_append_new(im_json_child_array(facts, "warnings"),
                              json_pack("{ss ss}", "code", "setting_unused", "message",
                                        "n_gpu_layers does nothing on the CPU; add --device gpu"));
    }
    json_object_set_new(runtime, "instruction_sets", sets);
    for (int32_t id = 0; (size_t)id < s->loaded.vocabulary; id++) {
        if (s->shim->ends_answer(id)) {
            json_array_append_new(im_json_child_array(facts, "end_ids"), json_integer(id));
        }
    }
    free(version);
    return true;
}

static bool traits(void *session, im_decoder_traits *found, im_error *err)
{
    const llama_session *s = session;
    *found = (im_decoder_traits){.vocabulary = s->loaded.vocabulary,
                                 .context = s->loaded.context,
                                 .rewinds = s->loaded.rewinds};
    return im_gguf_step_bytes(s->request.path, &found->weight_bytes, err);
}

static bool truncate_to(void *session, size_t depth, size_t *kept, im_error *err)
{
    (void)err;
    *kept = ((const llama_session *)session)->shim->truncate(depth) ? depth : 0;
    return true;
}

static bool make_room(llama_session *s, size_t rows, im_error *err)
{
    if (rows > s->all_rows) {
        free(s->all_logits);
        s->all_logits = im_try_alloc(rows, s->loaded.vocabulary * sizeof(float), err);
        s->all_rows = s->all_logits ? rows : 0;
    }
    return s->all_logits != NULL;
}

static bool feed(void *session, const int32_t *ids, size_t count, im_logits_wanted wanted,
                 const float **logits, im_error *err)
{
    llama_session *s = session;
    bool all = wanted == IM_ALL_LOGITS;
    if (all && !make_room(s, count, err)) {
        return false;
    }
    const float *last = s->shim->feed(ids, count, all ? s->all_logits : NULL);
    *logits = all ? s->all_logits : last;
    return last || im_fail(err, "llama.cpp: %s", s->shim->failure());
}

static bool cache_bytes(void *session, uint64_t *bytes, im_error *err)
{
    (void)err;
    *bytes = ((const llama_session *)session)->shim->cache_bytes();
    return true;
}

static bool tokenize(void *session, im_bytes text, int32_t **ids, size_t *count, im_error *err)
{
    const im_llama_shim *shim = ((const llama_session *)session)->shim;
    /* A space becomes three bytes, each of which may fall back to a token, and a few are added. */
    size_t room = 3 * text.size + 16;
    *ids = room < INT32_MAX ? im_alloc(room, sizeof **ids) : NULL;
    int32_t found =
        *ids ? shim->tokenize((const char *)text.data, (int32_t)text.size, *ids, (int32_t)room)
             : -1;
    *count = (size_t)IM_MAX(found, 0);
    return found >= 0
        || im_fail(err,
                   "the model's own tokenizer cannot encode the text; name one with --tokenizer");
}

static bool detokenize(void *session, const int32_t *ids, size_t count, im_buffer *text,
                       im_error *err)
{
    (void)err;
    const im_llama_shim *shim = ((const llama_session *)session)->shim;
    for (size_t i = 0; i < count; i++) {
        int32_t size = -shim->spell(ids[i], NULL, 0);
        char *piece = im_alloc((size_t)size + 1, 1);
        im_buffer_add(text, piece, (size_t)shim->spell(ids[i], piece, size));
        free(piece);
    }
    return true;
}

static const im_decoder decoder = {
    .traits = traits,
    .truncate = truncate_to,
    .feed = feed,
    .cache_bytes = cache_bytes,
    .tokenize = tokenize,
    .detokenize = detokenize,
};

static const im_option_set options = {
    "llama.cpp",
    (const im_option[]){
        {"llama-lib", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST | IM_OPTION_COMPARES,
         .help = "folders of llama.cpp builds (default: the first that PATH leads to)"},
        {0},
    },
};

const im_runtime im_llama = {
    .name = "llama.cpp",
    .options = &options,
    .formats = (const im_format *const[]){&im_gguf_format, NULL},
    .owns_setting = im_llama_owns_setting,
    .check_options = check_options,
    .plan = plan,
    .survey = survey,
    .start = start,
    .load = load,
    .describe = describe,
    .decoder = &decoder,
};
