/* What the inputs of an exported language model are for, by the names that exporters give them. */
#pragma once

#include "format/tensor/signature.h"

typedef enum {
    IM_PORT_IDS,
    IM_PORT_MASK, /* over the cache and the new tokens */
    IM_PORT_POSITIONS,
    IM_PORT_USES_CACHE, /* chooses a merged graph's branch */
    IM_PORT_LOGITS_KEPT,
    IM_PORT_SOURCE, /* an encoder's ids or features */
    IM_PORT_SOURCE_MASK,
    IM_PORT_ENCODED,
    IM_PORT_CACHE,
} im_port_use;

/* Fails for an input that we cannot feed. */
bool im_port_use_of(const im_port *port, bool of_encoder, im_port_use *use, im_error *err);

/* One tensor of the cache. */
typedef struct {
    char *output;   /* which gives its next value; the caller frees it */
    im_shape shape; /* of one sequence with no tokens */
    size_t axis;    /* along which it grows; 0 for a recurrent state, which does not */
    bool of_source; /* it is over the encoder's output, and the first step settles it */
} im_cache_port;

/* `sizes` may have "heads" and "head_size", for axes that the graph leaves free. */
bool im_cache_port_of(const im_port *port, const json_t *sizes, im_cache_port *cache,
                      im_error *err);
