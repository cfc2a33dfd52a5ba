#include "runtime/graphs/ports.h"

#include "base/str.h"

#include <string.h>

static const char past[] = "past_";
static const char past_attention[] = "past_key_values";

static const struct {
    const char *name;
    bool of_encoder;
    im_port_use use;
    size_t least_rank, most_rank;
} known[] = {
    {"input_ids", false, IM_PORT_IDS, 2, 2},
    {"decoder_input_ids", false, IM_PORT_IDS, 2, 2},
    {"attention_mask", false, IM_PORT_MASK, 2, 2},
    {"decoder_attention_mask", false, IM_PORT_MASK, 2, 2},
    {"position_ids", false, IM_PORT_POSITIONS, 2, 2},
    {"cache_position", false, IM_PORT_POSITIONS, 1, 1},
    {"use_cache_branch", false, IM_PORT_USES_CACHE, 0, 1},
    {"num_logits_to_keep", false, IM_PORT_LOGITS_KEPT, 0, 1},
    {"logits_to_keep", false, IM_PORT_LOGITS_KEPT, 0, 1},
    {"encoder_attention_mask", false, IM_PORT_SOURCE_MASK, 2, 2},
    {"encoder_hidden_states", false, IM_PORT_ENCODED, 3, 3},
    {"input_ids", true, IM_PORT_SOURCE, 2, 2},
    {"input_features", true, IM_PORT_SOURCE, 3, 3},
    {"attention_mask", true, IM_PORT_SOURCE_MASK, 2, 2},
};

bool im_port_use_of(const im_port *port, bool of_encoder, im_port_use *use, im_error *err)
{
    size_t rank = port->shape.rank;
    bool dense = port->kind == IM_VALUE_TENSOR && im_dtype_bits(port->dtype) >= 8;
    for (size_t i = 0; dense && i < IM_COUNT(known); i++) {
        if (im_str_equal(port->name, known[i].name) && of_encoder == known[i].of_encoder
            && rank >= known[i].least_rank && rank <= known[i].most_rank) {
            *use = known[i].use;
            return true;
        }
    }
    *use = IM_PORT_CACHE;
    if (dense && !of_encoder && rank >= 2 && im_str_starts(port->name, past)) {
        return true;
    }
    im_buffer type = {0};
    im_port_print(&type, port);
    im_error_write(err,
                   "its input \"%s\" %s is none that generate can feed; export the model with "
                   "optimum, or time one step with `infermeter run`",
                   port->name, type.data);
    im_buffer_free(&type);
    return false;
}

static bool says(const char *text, const char *word)
{
    return text && strstr(text, word);
}

/* An axis with no name is taken for what stands there in [batch, heads, tokens, head size]. */
static size_t growing_axis(const im_port *port)
{
    size_t rank = port->shape.rank;
    for (size_t i = 1; i < rank; i++) {
        const char *symbol = port->symbols[i];
        if (says(symbol, "seq") || says(symbol, "past") || says(symbol, "len")) {
            return i;
        }
    }
    return rank > 2 && port->shape.dims[rank - 2] < 0 ? rank - 2 : 0;
}

static int64_t size_of_axis(const im_port *port, size_t axis, const json_t *sizes)
{
    bool attends = im_str_starts(port->name, past_attention);
    if (axis == 0) {
        return says(port->symbols[0], "head") ? im_json_int(sizes, "heads", -1) : 1;
    }
    return !attends || port->shape.rank != 4 ? -1
         : axis == 1                         ? im_json_int(sizes, "heads", -1)
                                             : im_json_int(sizes, "head_size", -1);
}

bool im_cache_port_of(const im_port *port, const json_t *sizes, im_cache_port *cache, im_error *err)
{
    const char *name = port->name;
    bool attends = im_str_starts(name, past_attention);
    bool keys = attends && !says(name, "conv") && !says(name, "state");
    *cache = (im_cache_port){
        .output = im_str_format("present%s", name + (attends ? strlen(past_attention) : 4)),
        .shape = port->shape,
        .axis = keys ? growing_axis(port) : 0,
        .of_source = says(name, ".encoder.")};
    if (keys && !cache->axis && !cache->of_source) {
        return im_fail(err,
                       "its cache \"%s\" has a fixed length, which generate does not support; "
                       "export it with a dynamic one, or time one step with `infermeter run`",
                       name);
    }
    for (size_t i = 0; i < cache->shape.rank; i++) {
        int64_t *size = &cache->shape.dims[i];
        *size = i && i == cache->axis ? 0 : *size < 0 ? size_of_axis(port, i, sizes) : *size;
        if (*size < 0) {
            return im_fail(err,
                           "nothing gives the size of axis %zu of its cache \"%s\"; put the "
                           "model's config.json or genai_config.json beside it",
                           i, name);
        }
    }
    return true;
}
