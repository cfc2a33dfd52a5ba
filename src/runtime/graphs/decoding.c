#include "runtime/graphs/decoding.h"

#include "runtime/graphs/graph.h"
#include "runtime/registry.h"

typedef struct {
    void *data;
    size_t bytes;
} room;

typedef struct {
    const json_t *sizes;
    size_t capacity;
    im_graph step, first, encoder;
    im_graph_cache cache;
    const im_graph *unread; /* whose outputs have yet to go into the cache; or NULL */
    size_t unread_tokens;
    im_tensor encoded; /* a view of the encoder's output */
    room inputs[IM_PORT_CACHE];
    room logits;
    size_t vocabulary;
} session;

/* What one call is to do. */
typedef struct {
    const int32_t *ids;
    size_t count;
    im_logits_wanted wanted;
    const im_tensor *source;
} call;

static bool start_graph(const json_t *stage, const char *key, const im_graph_setting *setting,
                        im_graph *graph, im_error *err)
{
    const json_t *file = json_object_get(setting->sizes, key);
    const im_runtime *runtime = im_runtime_named(im_json_text(stage, "runtime", ""));
    return !file || im_graph_start(graph, runtime, stage, file, setting, err);
}

static bool start(const json_t *stage, void **opened, im_error *err)
{
    session *s = *opened = im_alloc(1, sizeof *s);
    s->sizes = json_object_get(stage, "decoder");
    int64_t capacity = im_json_int(s->sizes, "capacity", 0);
    s->capacity = (size_t)IM_MIN(capacity, im_json_int(s->sizes, "context", capacity));
    s->vocabulary = (size_t)im_json_int(s->sizes, "vocabulary", 0);
    bool shared = im_json_flag(s->sizes, "shared")
               && im_runtime_named(im_json_text(stage, "runtime", ""))->writes_in_place;
    const im_graph_setting decoder = {s->sizes, shared ? s->capacity : 0, &s->cache};
    return start_graph(stage, "step", &decoder, &s->step, err)
        && start_graph(stage, "first", &decoder, &s->first, err)
        && start_graph(stage, "encoder", &(im_graph_setting){.sizes = s->sizes}, &s->encoder, err);
}

static bool load(void *opened, im_error *err)
{
    const session *s = opened;
    const im_graph *graphs[] = {&s->encoder, &s->first, &s->step};
    bool ok = true;
    for (size_t i = 0; ok && i < IM_COUNT(graphs); i++) {
        ok = !graphs[i]->session || graphs[i]->runtime->load(graphs[i]->session, err);
    }
    return ok;
}

/* A graph that is only for later steps was traced on one token, and may be wrong for more. */
static bool takes_one_token(const session *s, size_t depth)
{
    const im_port *ids = im_graph_input(&s->step, IM_PORT_IDS);
    bool later = s->first.session || im_graph_input(&s->step, IM_PORT_USES_CACHE);
    return later ? depth > 0 : ids && ids->shape.dims[1] == 1;
}

static bool describe(void *opened, json_t *facts, im_error *err)
{
    const session *s = opened;
    bool shared = false;
    for (size_t i = 0; i < s->cache.count; i++) {
        shared |= s->cache.entries[i].shared;
    }
    json_t *decoder = im_json_child_object(facts, "decoder");
    json_object_set_new(decoder, "shared_buffer", json_boolean(shared));
    if (takes_one_token(s, 1)) {
        im_json_set_int(decoder, "single_tokens_from", !takes_one_token(s, 0));
    }
    return s->step.runtime->describe(s->step.session, facts, err);
}

static bool traits(void *opened, im_decoder_traits *given, im_error *err)
{
    (void)err;
    const session *s = opened;
    *given =
        (im_decoder_traits){.vocabulary = s->vocabulary,
                            .context = (size_t)im_json_int(s->sizes, "context", 0),
                            .rewinds = im_cache_rewinds(&s->cache),
                            .weight_bytes = (uint64_t)im_json_int(s->sizes, "weight_bytes", 0)};
    return true;
}

static bool catch_up(session *s, im_error *err)
{
    const im_graph *graph = s->unread;
    const im_tensors *outputs = NULL;
    s->unread = NULL;
    return !graph
        || (graph->runtime->outputs(graph->session, &outputs, err)
            && im_cache_advance(&s->cache, s->unread_tokens, graph->runtime, graph->session,
                                outputs, err));
}

static bool truncate_cache(void *opened, size_t depth, size_t *kept, im_error *err)
{
    session *s = opened;
    if (!catch_up(s, err)) {
        return false;
    }
    im_cache_truncate(&s->cache, depth);
    *kept = s->cache.depth;
    return true;
}

/* True if it had to grow, and has lost what it held. */
static bool reserve(room *r, size_t bytes)
{
    bool grows = r->bytes < bytes;
    if (grows) {
        free(r->data);
        *r = (room){im_alloc(2, bytes), 2 * bytes};
    }
    return grows;
}

/* Gives the input `count` elements along its last axis. True if their memory is new. */
static bool lay_out(im_tensor *input, size_t rank, size_t count, room *r)
{
    input->shape = (im_shape){rank, {1}};
    input->shape.dims[rank ? rank - 1 : 0] = (int64_t)count;
    input->bytes = count * im_dtype_bits(input->dtype) / 8;
    bool fresh = reserve(r, input->bytes);
    input->data = r->data;
    return fresh;
}

static void fill_ones(im_tensor *mask, size_t count, room *r)
{
    bool fresh = lay_out(mask, 2, count, r);
    for (size_t i = 0; fresh && i < r->bytes * 8 / im_dtype_bits(mask->dtype); i++) {
        im_dtype_set(mask->dtype, r->data, i, 1);
    }
}

static void fill_source(im_tensor *input, const im_tensor *source, room *r)
{
    size_t count = im_shape_count(&source->shape);
    lay_out(input, 2, count, r);
    input->shape = source->shape.rank > 1 ? source->shape : input->shape;
    if (input->dtype == source->dtype) {
        input->data = source->data;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        im_dtype_set(input->dtype, input->data, i, im_dtype_get(source->dtype, source->data, i));
    }
}

static void fill_input(session *s, im_graph *graph, size_t index, const call *c)
{
    im_tensor *input = &graph->fed.items[index];
    im_port_use use = graph->uses[index];
    size_t rank = graph->signature.inputs[index].shape.rank;
    size_t depth = s->cache.depth;
    room *r = use < IM_PORT_CACHE ? &s->inputs[use] : NULL;
    char *name = input->name;
    switch (use) {
    case IM_PORT_IDS:
    case IM_PORT_POSITIONS:
        lay_out(input, rank, c->count, r);
        for (size_t i = 0; i < c->count; i++) {
            im_dtype_set(input->dtype, input->data, i,
                         use == IM_PORT_IDS ? c->ids[i] : (double)(depth + i));
        }
        break;
    case IM_PORT_USES_CACHE:
    case IM_PORT_LOGITS_KEPT:
        lay_out(input, rank, 1, r);
        im_dtype_set(input->dtype, input->data, 0,
                     use == IM_PORT_USES_CACHE    ? depth > 0
                     : c->wanted == IM_ALL_LOGITS ? (double)c->count
                                                  : 1);
        break;
    case IM_PORT_MASK: fill_ones(input, depth + c->count, r); break;
    case IM_PORT_SOURCE_MASK:
        fill_ones(input,
                  c->source ? (size_t)c->source->shape.dims[c->source->shape.rank - 1]
                            : (size_t)s->encoded.shape.dims[1],
                  r);
        break;
    case IM_PORT_SOURCE:
        if (c->source) {
            fill_source(input, c->source, r);
        }
        break;
    case IM_PORT_ENCODED: *input = s->encoded; break;
    case IM_PORT_CACHE: *input = s->cache.entries[graph->entries[index]].state.value; break;
    }
    input->name = name;
}

static im_graph *filled(session *s, im_graph *graph, const call *c)
{
    for (size_t i = 0; i < graph->fed.count; i++) {
        fill_input(s, graph, i, c);
    }
    return graph;
}

static bool encode(void *opened, const im_tensor *source, im_error *err)
{
    session *s = opened;
    const im_tensor *output = NULL;
    if (!s->encoder.session) {
        return im_fail(err, "it has no encoder; put the encoder's file beside the decoder's");
    }
    bool ok = im_graph_run(filled(s, &s->encoder, &(call){.source = source}), &output, err);
    s->encoded = ok ? *output : (im_tensor){0};
    return ok;
}

/* Points at the last `rows` of them, which are copied only if they must be: to make them float32,
 * or to follow the `done` rows of earlier calls. */
static bool take_logits(session *s, const im_tensor *given, size_t rows, size_t done, bool gathers,
                        const float **logits, im_error *err)
{
    size_t count = rows * s->vocabulary;
    size_t all = given->kind == IM_VALUE_TENSOR ? im_shape_count(&given->shape) : 0;
    if (all < count || !given->shape.rank
        || given->shape.dims[given->shape.rank - 1] != (int64_t)s->vocabulary) {
        return im_fail(err,
                       "it did not give %zu logits for each of %zu token%s; check vocab_size in "
                       "its config.json, and that it keeps every position's",
                       s->vocabulary, rows, rows == 1 ? "" : "s");
    }
    if (given->dtype == IM_FLOAT32 && !gathers) {
        *logits = (const float *)given->data + all - count;
        return true;
    }
    float *copy = (float *)s->logits.data + done * s->vocabulary;
    for (size_t i = 0; i < count; i++) {
        copy[i] = (float)im_dtype_get(given->dtype, given->data, all - count + i);
    }
    *logits = s->logits.data;
    return true;
}

static bool feed(void *opened, const int32_t *ids, size_t count, im_logits_wanted wanted,
                 const float **logits, im_error *err)
{
    session *s = opened;
    bool all = wanted == IM_ALL_LOGITS;
    bool ok = catch_up(s, err)
           && (s->cache.depth + count <= s->capacity
               || im_fail(err, "its cache holds %zu tokens; give fewer", s->capacity));
    reserve(&s->logits, (all ? count : 1) * s->vocabulary * sizeof(float));
    for (size_t done = 0; ok && done < count;) {
        const call c = {ids + done, takes_one_token(s, s->cache.depth) ? 1 : count - done, wanted,
                        NULL};
        im_graph *graph = s->first.session && !s->cache.depth ? &s->first : &s->step;
        const im_tensor *output = NULL;
        ok = im_graph_run(filled(s, graph, &c), &output, err)
          && take_logits(s, output, all ? c.count : 1, all ? done : 0, all && c.count < count,
                         logits, err);
        s->unread = ok ? graph : NULL;
        s->unread_tokens = c.count;
        done += c.count;
        ok = ok && (done == count || catch_up(s, err));
    }
    return ok;
}

/* A runtime need not look again at the inputs that stay as they are bound here. */
static bool settle(void *opened, im_error *err)
{
    session *s = opened;
    const call next = {&(int32_t){0}, 1, IM_LAST_LOGITS, NULL};
    return catch_up(s, err)
        && (!s->cache.depth
            || s->step.runtime->bind(s->step.session, 0, &filled(s, &s->step, &next)->fed, err));
}

static bool cache_bytes(void *opened, uint64_t *bytes, im_error *err)
{
    session *s = opened;
    bool ok = catch_up(s, err);
    *bytes = im_cache_bytes(&s->cache);
    return ok;
}

static const im_runtime through_graphs = {
    .name = "an exported decoder",
    .start = start,
    .load = load,
    .describe = describe,
    .decoder =
        &(const im_decoder){traits, truncate_cache, encode, feed, cache_bytes, .settle = settle},
};

const im_runtime *im_decoding_runtime(const im_runtime *runtime)
{
    return runtime->decoder ? runtime : &through_graphs;
}
