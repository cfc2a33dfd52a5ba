/* The cache of an exported decoder: tensors that each step takes, and gives anew. */
#pragma once

#include "runtime/graphs/ports.h"
#include "runtime/state.h"

typedef struct {
    im_cache_port port;
    im_tensor initial; /* empty; or zeros, of a recurrent state or of a shared buffer */
    im_state state;    /* its value now */
    bool shared;       /* one buffer, of the whole capacity, is both input and output */
} im_cache_entry;

typedef struct {
    im_cache_entry *entries;
    size_t count;
    size_t depth; /* in tokens */
} im_graph_cache;

/* Adds an input, or finds it if another graph has added it. `shared_tokens` is the length of a
 * shared buffer, or 0 where there is to be none. */
bool im_cache_add(im_graph_cache *cache, const im_port *port, const json_t *sizes,
                  size_t shared_tokens, size_t *index, im_error *err);
/* After a call that fed `count` tokens. */
bool im_cache_advance(im_graph_cache *cache, size_t count, const im_runtime *runtime, void *session,
                      const im_tensors *outputs, im_error *err);
bool im_cache_rewinds(const im_graph_cache *cache);
/* To that depth if it can, and else to nothing. */
void im_cache_truncate(im_graph_cache *cache, size_t depth);
uint64_t im_cache_bytes(const im_graph_cache *cache);
