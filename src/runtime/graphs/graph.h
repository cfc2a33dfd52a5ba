/* One file of an exported language model, as a session of a runtime that executes tensors. */
#pragma once

#include "runtime/graphs/cache.h"

typedef struct {
    const im_runtime *runtime;
    void *session; /* NULL if the model has no such graph */
    im_signature signature;
    im_port_use *uses; /* these three have an item for each input */
    size_t *entries;   /* its place in the cache, if it has one */
    im_tensors fed;    /* views, which are set before each call */
} im_graph;

typedef struct {
    const json_t *sizes; /* the stage's "decoder" */
    size_t shared_tokens;
    im_graph_cache *cache; /* which gains its inputs; NULL for an encoder */
} im_graph_setting;

/* `file` is {"target", "signature"}. A decoder's first output is its logits. */
bool im_graph_start(im_graph *graph, const im_runtime *runtime, const json_t *stage,
                    const json_t *file, const im_graph_setting *setting, im_error *err);
/* NULL if it has none. */
const im_port *im_graph_input(const im_graph *graph, im_port_use use);
/* On what `fed` now holds. It gives the first output, which holds until the next call. */
bool im_graph_run(im_graph *graph, const im_tensor **output, im_error *err);
