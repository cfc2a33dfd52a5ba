#include "measure/worker/tokens.h"

#include "engine/logmel/frontend.h"
#include "measure/worker/greedy.h"
#include "runtime/graphs/decoding.h"
#include "runtime/registry.h"

#include <string.h>

enum {
    /* Some models give logits for every token, which would add to the peak that is reported. */
    MOST_UNTIMED_TOKENS = 128
};

typedef struct {
    const json_t *stage;
    const im_runtime *runtime;
    const im_decoder *decoder;
    void *session;
    im_decoder_traits traits;
    bool chooses;
    im_logits_wanted wanted;
    im_frontend *frontend;

    const im_tensors *first; /* the prefill's set */
    const im_tensor *source;
    int32_t *ids; /* those held, and then every step's */
    size_t id_count;
    size_t *ends; /* for each step, how many are in the cache after it */
    size_t step_count;
    size_t held;

    size_t depth;
    const float *logits;
    size_t logit_rows;
    int32_t chosen;
    im_tensor output;
    im_tensors outputs;
} episode;

static bool start(const json_t *stage, void **session, im_error *err)
{
    episode *e = *session = im_alloc(1, sizeof *e);
    e->stage = stage;
    e->runtime = im_decoding_runtime(im_runtime_named(im_json_text(stage, "runtime", "")));
    e->decoder = e->runtime->decoder;
    e->chooses = im_json_flag(stage, "choose");
    e->wanted = im_json_flag(stage, "all_logits") ? IM_ALL_LOGITS : IM_LAST_LOGITS;
    return e->runtime->start(stage, &e->session, err);
}

static bool open_frontend(episode *e, const json_t *settings, im_error *err)
{
    im_logmel_config config;
    return im_logmel_config_from_json(settings, &config, err)
        && im_frontend_create(&config, &(im_frame_layout){IM_FLOAT32, {3, {1, config.n_mels, -1}}},
                              &(im_frame_layout){IM_FLOAT32, {2, {1, -1}}}, &e->frontend, err);
}

static bool load(void *session, im_error *err)
{
    episode *e = session;
    const json_t *frontend = json_object_get(e->stage, "frontend");
    return e->runtime->load(e->session, err) && e->decoder->traits(e->session, &e->traits, err)
        && (!frontend || open_frontend(e, frontend, err));
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    const episode *e = session;
    bool ok = e->runtime->describe(e->session, facts, err);
    json_object_update_new(im_json_child_object(facts, "decoder"),
                           json_pack("{sI sI sb sI}", "vocabulary",
                                     (json_int_t)e->traits.vocabulary, "context",
                                     (json_int_t)e->traits.context, "rewinds", e->traits.rewinds,
                                     "weight_bytes", (json_int_t)e->traits.weight_bytes));
    return ok;
}

static void add_ids(episode *e, const im_tensor *ids)
{
    for (size_t i = 0; ids && i < im_shape_count(&ids->shape); i++) {
        *IM_PUSH(e->ids, e->id_count) = ((const int32_t *)ids->data)[i];
    }
}

static bool bind_step(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    episode *e = session;
    bool ok = true;
    if (set == 0) {
        e->id_count = e->step_count = 0;
        e->first = inputs;
        e->source = im_tensors_find(inputs, "source");
        add_ids(e, im_tensors_find(inputs, "held"));
        e->held = e->id_count;
        ok = e->decoder->truncate(e->session, 0, &e->depth, err)
          && (!e->frontend
              || im_frontend_reserve(e->frontend, im_shape_count(&e->source->shape), err));
    }
    add_ids(e, im_tensors_find(inputs, "ids"));
    *IM_PUSH(e->ends, e->step_count) = e->id_count;
    return ok;
}

static bool encode(const episode *e, im_error *err)
{
    const im_tensor *source = e->source;
    if (e->frontend) {
        source = im_frontend_run(e->frontend, source->data, im_shape_count(&source->shape))->items;
    }
    return e->decoder->encode
             ? e->decoder->encode(e->session, source, err)
             : im_fail(err, "%s has no encoders; use another format", e->runtime->name);
}

static bool feed_up_to(episode *e, size_t depth, im_error *err)
{
    size_t first = e->depth;
    e->depth = depth;
    e->logit_rows = e->wanted == IM_ALL_LOGITS ? depth - first : 1;
    return (!e->source || first || encode(e, err))
        && e->decoder->feed(e->session, e->ids + first, depth - first, e->wanted, &e->logits, err);
}

static bool ready(void *session, size_t set, im_error *err)
{
    episode *e = session;
    size_t depth = set ? e->ends[set - 1] : e->held;
    bool ok = e->depth <= depth || e->decoder->truncate(e->session, depth, &e->depth, err);
    while (ok && e->depth < depth) {
        ok = feed_up_to(e, IM_MIN(depth, e->depth + MOST_UNTIMED_TOKENS), err);
    }
    return ok && (!e->decoder->settle || e->decoder->settle(e->session, err));
}

static bool run(void *session, size_t set, im_error *err)
{
    episode *e = session;
    bool ok = feed_up_to(e, e->ends[set], err);
    if (ok && e->chooses) {
        e->chosen = im_greedy_choose(e->logits, e->traits.vocabulary);
    }
    return ok;
}

static bool outputs(void *session, const im_tensors **given, im_error *err)
{
    episode *e = session;
    e->output = (im_tensor){.name = "logits",
                            .dtype = IM_FLOAT32,
                            .shape = {2, {(int64_t)e->logit_rows, (int64_t)e->traits.vocabulary}},
                            .data = (float *)e->logits,
                            .bytes = e->logit_rows * e->traits.vocabulary * sizeof(float),
                            .borrowed = true};
    e->outputs = (im_tensors){&e->output, 1};
    *given = &e->outputs;
    return e->logits || im_fail(err, "the decoder has not run yet");
}

static bool tell_cache(const episode *e, json_t *reply, im_error *err)
{
    uint64_t bytes = 0;
    bool ok = e->decoder->cache_bytes(e->session, &bytes, err);
    im_json_set_int(reply, "cache_bytes", (int64_t)bytes);
    return ok;
}

static bool tokenize(const episode *e, const char *text, json_t *reply, im_error *err)
{
    int32_t *ids = NULL;
    size_t count = 0;
    bool ok = e->decoder->tokenize(e->session, (im_bytes){(const uint8_t *)text, strlen(text)},
                                   &ids, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        json_array_append_new(im_json_child_array(reply, "ids"), json_integer(ids[i]));
    }
    free(ids);
    return ok;
}

static bool detokenize(const episode *e, const json_t *list, json_t *reply, im_error *err)
{
    int32_t *ids = im_alloc(json_array_size(list), sizeof *ids);
    im_buffer text = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        ids[i] = (int32_t)json_integer_value(json_array_get(list, i));
    }
    bool ok = e->decoder->detokenize(e->session, ids, json_array_size(list), &text, err);
    im_json_set_text(reply, "text", im_buffer_text(&text));
    im_buffer_free(&text);
    free(ids);
    return ok;
}

static bool answer(episode *e, const json_t *request, json_t *reply, im_error *err)
{
    const im_greedy greedy = {e->decoder, e->session, e->traits.vocabulary,
                              im_tensors_find(e->first, "ids")};
    e->logits = NULL;
    return e->decoder->truncate(e->session, 0, &e->depth, err) && (!e->source || encode(e, err))
        && im_greedy_answer(&greedy, request, reply, err)
        && e->decoder->truncate(e->session, 0, &e->depth, err);
}

static bool control(void *session, const json_t *request, json_t *reply, im_error *err)
{
    const char *text = im_json_text(request, "text", NULL);
    const json_t *ids = json_object_get(request, "ids");
    return text                             ? tokenize(session, text, reply, err)
         : ids                              ? detokenize(session, ids, reply, err)
         : json_object_get(request, "most") ? answer(session, request, reply, err)
                                            : tell_cache(session, reply, err);
}

const im_runtime im_token_steps = {
    .name = "a decoder",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_step,
    .ready = ready,
    .run = run,
    .outputs = outputs,
    .control = control,
};
