#include "inputs/config.h"

#include "inputs/names.h"

enum {
    MAX_SIZE = 1 << 20,
    USUAL_TOKENS = 128,
};

static im_size_demand demand(double size, const char *key)
{
    return size >= 1 && size <= MAX_SIZE
             ? (im_size_demand){(int64_t)size, "the size in config.json", key}
             : (im_size_demand){0};
}

/* The first of the keys that has a size. */
#define FIND(object, ...) find(object, (const char *const[]){__VA_ARGS__, NULL})
static im_size_demand find(const json_t *object, const char *const *keys)
{
    im_size_demand found = {0};
    for (; !found.size && *keys; keys++) {
        found = demand(im_json_number(object, *keys, 0), *keys);
    }
    return found;
}

static im_size_demand either(im_size_demand first, im_size_demand second)
{
    return first.size ? first : second;
}

/* A model of several parts has an object for each. */
static const json_t *part(const json_t *config, const char *name, const char *other_name)
{
    const json_t *found = json_object_get(config, name);
    found = json_is_object(found) ? found : json_object_get(config, other_name);
    return json_is_object(found) ? found : config;
}

/* From a number, [..., height, width], {"height", "width"} or {"shortest_edge"}. */
static im_size_demand side_in(const json_t *object, const char *key, bool is_width)
{
    const json_t *size = json_object_get(object, key);
    if (json_is_object(size)) {
        return demand((double)FIND(size, is_width ? "width" : "height", "shortest_edge").size, key);
    }
    size = json_is_array(size) ? json_array_get(size, json_array_size(size) - 2 + is_width) : size;
    return demand(json_number_value(size), key);
}

static im_size_demand picture_side(const json_t *config, bool is_width)
{
    const json_t *steps = json_object_get(config, "preprocessor");
    bool crops = !json_is_false(json_object_get(steps, "do_center_crop"));
    im_size_demand side =
        side_in(json_object_get(config, "pretrained_cfg"), "input_size", is_width);
    side = either(side, side_in(crops ? steps : NULL, "crop_size", is_width));
    side = either(side, side_in(steps, "size", is_width));
    return either(side, side_in(part(config, "vision_config", "encoder"), "image_size", is_width));
}

/* An encoder of spectrograms or of pictures always gives as many vectors. One of text does not. */
static im_size_demand encoder_length(const json_t *config)
{
    const json_t *encoder = part(config, "encoder", "vision_config");
    int64_t patch = FIND(encoder, "patch_size").size;
    if (FIND(config, "num_mel_bins").size) {
        return FIND(config, "max_source_positions");
    }
    int64_t patches = patch ? side_in(encoder, "image_size", false).size / patch
                                  * (side_in(encoder, "image_size", true).size / patch)
                            : 0;
    return demand(patches ? (double)patches + 1 : 0, "patch_size");
}

static im_size_demand cache_size(const json_t *decoder, size_t position)
{
    im_size_demand heads =
        FIND(decoder, "num_attention_heads", "decoder_attention_heads", "n_head", "num_heads");
    im_size_demand width = FIND(decoder, "hidden_size", "d_model", "n_embd");
    return position == 1 ? either(FIND(decoder, "num_key_value_heads"), heads)
                         : either(FIND(decoder, "head_dim", "d_kv"),
                                  demand(heads.size ? (double)width.size / (double)heads.size : 0,
                                         width.evidence));
}

/* Whisper's encoder halves its frames. */
static im_size_demand spectrogram_size(const json_t *config, size_t position)
{
    im_size_demand length = FIND(config, "max_source_positions");
    im_size_demand bins = FIND(config, "num_mel_bins");
    return !length.size || !bins.size ? (im_size_demand){0}
         : position == 1              ? bins
                                      : demand(2 * (double)length.size, length.evidence);
}

static im_size_demand size_for(const im_study *study, im_axis_id id, const json_t *config)
{
    const im_port *port = &study->ports[IM_AXIS_INPUT(id)];
    const json_t *text = part(config, "text_config", "decoder");
    im_role role = study->clues[IM_AXIS_INPUT(id)].role;
    im_axis_kind kind = study->axes[id].kind;
    size_t position = IM_AXIS_POSITION(id);
    size_t rank = port->shape.rank;
    bool encoded = im_name_suggests(port->name, "encoder cross");
    if (role == IM_ROLE_CACHE && rank == 4 && position > 0) {
        return position != 2 ? cache_size(text, position)
             : encoded       ? encoder_length(config)
                             : (im_size_demand){0};
    }
    if (rank == 3 && position > 0 && im_name_suggests(port->name, "hidden embeds")) {
        return position == 2 ? FIND(encoded ? part(config, "encoder", "text_config") : text,
                                    "hidden_size", "d_model", "n_embd")
             : encoded       ? encoder_length(config)
                             : (im_size_demand){0};
    }
    if (rank == 3 && position > 0 && im_name_suggests(port->name, "features mel")) {
        return spectrogram_size(config, position);
    }
    if (kind == IM_AXIS_PIXELS && im_name_suggests(port->name, "pixel image img input x.")) {
        return picture_side(config, position > 0 && study->axes[id - 1].kind == IM_AXIS_PIXELS);
    }
    im_size_demand longest = FIND(text, "max_position_embeddings", "n_positions");
    return kind == IM_AXIS_TOKENS && longest.size < USUAL_TOKENS ? longest
         : kind == IM_AXIS_CHANNELS && rank == 4
             ? FIND(part(config, "vision_config", "encoder"), "num_channels")
             : (im_size_demand){0};
}

void im_config_read(im_study *study)
{
    const json_t *config = study->hints.config;
    for (im_axis_id id = 1; config && id <= study->count * IM_MAX_RANK; id++) {
        im_axis *axis = &study->axes[id];
        if (axis->kind > IM_AXIS_PAST && !axis->broadcast) {
            axis->preferred = either(axis->preferred, size_for(study, id, config));
        }
    }
}
