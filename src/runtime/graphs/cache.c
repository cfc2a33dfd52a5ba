#include "runtime/graphs/cache.h"

#include "base/str.h"

#include <string.h>

static void reset(im_cache_entry *entry)
{
    entry->state.value = entry->initial;
    entry->state.value.borrowed = true;
}

bool im_cache_add(im_graph_cache *cache, const im_port *port, const json_t *sizes,
                  size_t shared_tokens, size_t *index, im_error *err)
{
    for (*index = 0; *index < cache->count; ++*index) {
        if (im_str_equal(cache->entries[*index].initial.name, port->name)) {
            return true;
        }
    }
    im_cache_entry *entry = IM_PUSH(cache->entries, cache->count);
    if (!im_cache_port_of(port, sizes, &entry->port, err)) {
        return false;
    }
    im_shape shape = entry->port.shape;
    entry->shared = shared_tokens && entry->port.axis && !entry->port.of_source;
    if (entry->shared) {
        shape.dims[entry->port.axis] = (int64_t)shared_tokens;
    }
    entry->state.output = entry->port.output;
    bool ok = im_tensor_create(&entry->initial, port->name, port->dtype, &shape, err);
    reset(entry);
    return ok;
}

bool im_cache_advance(im_graph_cache *cache, size_t count, const im_runtime *runtime, void *session,
                      const im_tensors *outputs, im_error *err)
{
    for (im_cache_entry *e = cache->entries; e < cache->entries + cache->count; e++) {
        bool settled = e->shared || (e->port.of_source && cache->depth);
        if (!settled && !im_states_take(runtime, session, outputs, &e->state, 1, err)) {
            return false;
        }
    }
    cache->depth += count;
    return true;
}

bool im_cache_rewinds(const im_graph_cache *cache)
{
    bool rewinds = true;
    for (const im_cache_entry *e = cache->entries; e < cache->entries + cache->count; e++) {
        rewinds = rewinds && (e->port.axis || e->port.of_source);
    }
    return rewinds;
}

static bool grows(const im_cache_entry *entry)
{
    return entry->port.axis && !entry->shared && !entry->port.of_source;
}

/* In place, so that going back adds nothing to the worker's memory. */
static void shorten(im_tensor *value, size_t axis, size_t length)
{
    size_t runs = 1;
    for (size_t i = 0; i < axis; i++) {
        runs *= (size_t)value->shape.dims[i];
    }
    size_t former_bytes = value->bytes / IM_MAX(runs, 1);
    size_t run_bytes = former_bytes / (size_t)value->shape.dims[axis] * length;
    for (size_t i = 1; i < runs; i++) {
        memmove((char *)value->data + i * run_bytes, (char *)value->data + i * former_bytes,
                run_bytes);
    }
    value->shape.dims[axis] = (int64_t)length;
    value->bytes = runs * run_bytes;
}

void im_cache_truncate(im_graph_cache *cache, size_t depth)
{
    im_cache_entry *end = cache->entries + cache->count;
    if (depth == cache->depth) {
        return;
    }
    /* A sliding window has dropped its first tokens. */
    bool whole = im_cache_rewinds(cache);
    for (const im_cache_entry *e = cache->entries; e < end; e++) {
        whole &= !grows(e) || e->state.value.shape.dims[e->port.axis] == (int64_t)cache->depth;
    }
    cache->depth = whole ? depth : 0;
    for (im_cache_entry *e = cache->entries; e < end; e++) {
        if (!cache->depth) {
            reset(e);
        } else if (grows(e)) {
            shorten(&e->state.value, e->port.axis, depth);
        }
    }
}

uint64_t im_cache_bytes(const im_graph_cache *cache)
{
    uint64_t bytes = 0;
    for (const im_cache_entry *e = cache->entries; e < cache->entries + cache->count; e++) {
        const im_tensor *value = &e->state.value;
        bytes += e->shared ? value->bytes / (size_t)value->shape.dims[e->port.axis] * cache->depth
                           : value->bytes;
    }
    return bytes;
}
