#include "workload/model/speech/setup.h"

#include "base/str.h"
#include "engine/logmel/framing.h"
#include "inputs/states.h"
#include "inputs/survey.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A lone fixed axis that is longer than this is taken for frames. */
enum {
    MOST_LIKELY_MELS = 256
};

static void list_ports(im_buffer *out, const im_port *ports, size_t count)
{
    for (size_t i = 0; i < IM_MIN(count, 8); i++) {
        im_buffer_printf(out, "%s\"%s\" ", i ? ", " : "", ports[i].name);
        im_port_print(out, &ports[i]);
    }
    im_buffer_puts(out, count > 8 ? ", ..." : count ? "" : "none");
}

/* A name that the metadata states must exist; the usual one need not. */
static bool find_named(const im_speech_setup *setup, const char *key, const char *stated,
                       const char *usual, im_port *ports, size_t count, const im_port **found,
                       im_error *err)
{
    *found = im_ports_find(ports, count, stated ? stated : usual);
    if (*found || !stated) {
        return true;
    }
    im_buffer list = {0};
    list_ports(&list, ports, count);
    im_error_write(err, "%s is \"%s\" in %s, but the model has %s; correct the name", key, stated,
                   setup->metadata_path, im_buffer_text(&list));
    im_buffer_free(&list);
    return false;
}

/* `words` are joined by |. */
static bool mentions(const char *name, const char *words)
{
    for (; name && *name; name++) {
        for (const char *word = words; *word; word += *word == '|') {
            size_t length = strcspn(word, "|");
            if (strncasecmp(name, word, length) == 0) {
                return true;
            }
            word += length;
        }
    }
    return false;
}

/* The last two axes that are not 1, a batch aside. False if there are not two, or are more. */
static bool find_plane(const im_port *port, size_t axes[2])
{
    size_t count = 0;
    for (size_t axis = port->shape.rank; axis-- > (port->shape.rank > 2);) {
        int64_t size = port->shape.dims[axis];
        if (count == 2 && size > 1) {
            return false;
        }
        if (count < 2 && (size != 1 || port->shape.rank <= 3)) {
            axes[1 - count++] = axis;
        }
    }
    return count == 2;
}

/* 0 rules the input out. */
static int likeness(const im_port *port, int n_mels)
{
    size_t axes[2];
    if (port->kind != IM_VALUE_TENSOR || mentions(port->name, "mask")
        || !(im_dtype_is_float(port->dtype) || port->dtype == IM_DTYPE_UNKNOWN)) {
        return 0;
    }
    if (!port->has_shape || !find_plane(port, axes)) {
        return !port->has_shape;
    }
    bool sized = port->shape.dims[axes[0]] == n_mels || port->shape.dims[axes[1]] == n_mels;
    if (port->shape.rank == 2 && !sized) {
        return 0;
    }
    return 1 + (port->shape.rank == 3) + 2 * sized + 4 * mentions(port->name, "mel|feat|fbank|spec")
         + 4 * !mentions(port->name, "cache|state|past");
}

static bool guess_features(const im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    const im_signature *signature = feeding->signature;
    im_study study = im_survey_alone(signature, &feeding->model->file);
    int best = 0;
    bool tied = false;
    for (size_t i = 0; i < signature->input_count; i++) {
        int score =
            im_states_has(&study, i) ? 0 : likeness(&signature->inputs[i], setup->config.n_mels);
        tied = score == best || (tied && score < best);
        setup->features.port = score > best ? &signature->inputs[i] : setup->features.port;
        best = IM_MAX(best, score);
    }
    im_study_free(&study);
    if (best > 0 && !tied) {
        return true;
    }
    im_buffer list = {0};
    list_ports(&list, signature->inputs, signature->input_count);
    im_error_write(err, "%s of its inputs (%s) could take log-mel features; %s",
                   best ? "more than one" : "none", im_buffer_text(&list),
                   best ? "name it as input_features_name in the metadata"
                        : "for a waveform, give --audio without the front end's flags; for other "
                          "data, --input");
    im_buffer_free(&list);
    return false;
}

/* Which of the two axes holds the mels. */
static size_t choose_mel_axis(const im_port *port, const size_t axes[2], int n_mels)
{
    int64_t sizes[] = {port->shape.dims[axes[0]], port->shape.dims[axes[1]]};
    if (sizes[0] != sizes[1] && (sizes[0] == n_mels || sizes[1] == n_mels)) {
        return sizes[1] == n_mels;
    }
    if (sizes[0] >= 0 && sizes[1] >= 0) {
        return sizes[1] < sizes[0];
    }
    if (sizes[0] >= 0 || sizes[1] >= 0) {
        size_t fixed = sizes[1] >= 0;
        return sizes[fixed] <= MOST_LIKELY_MELS ? fixed : !fixed;
    }
    const char *first = port->symbols[axes[0]], *second = port->symbols[axes[1]];
    return !mentions(first, "mel|feature_size|bin|freq")
        && (mentions(second, "mel|feature_size|bin|freq") || mentions(first, "time|frame|seq|len"));
}

/* The port's shape with the batch settled and the other free axes 1; `usual` if it has none. */
static im_frame_layout layout_of(const im_port *port, im_shape usual, size_t frame_axis,
                                 int64_t batch_size)
{
    bool typed = port && port->dtype != IM_DTYPE_UNKNOWN;
    im_frame_layout layout = {typed ? port->dtype : IM_FLOAT32,
                              port && port->has_shape ? port->shape : usual};
    for (size_t axis = 0; axis < layout.shape.rank; axis++) {
        if (layout.shape.dims[axis] < 0) {
            layout.shape.dims[axis] = axis == 0 ? IM_MAX(batch_size, 1) : 1;
        }
    }
    layout.shape.dims[frame_axis] = -1;
    return layout;
}

static bool fit_mels(im_speech_setup *setup, int64_t batch_size, im_error *err)
{
    const im_port *port = setup->features.port;
    size_t axes[2] = {1, 2};
    if (port->kind != IM_VALUE_TENSOR || (port->has_shape && !find_plane(port, axes))
        || !(im_dtype_is_float(port->dtype) || port->dtype == IM_DTYPE_UNKNOWN)) {
        im_buffer type = {0};
        im_port_print(&type, port);
        im_error_write(err,
                       "input \"%s\" is %s, which cannot hold mels and frames; correct "
                       "input_features_name",
                       port->name, im_buffer_text(&type));
        im_buffer_free(&type);
        return false;
    }
    size_t mel = port->has_shape ? choose_mel_axis(port, axes, setup->config.n_mels) : 0;
    int64_t fixed = port->has_shape ? port->shape.dims[axes[mel]] : -1;
    if (fixed >= 0 && fixed != setup->config.n_mels) {
        if (im_speech_states(setup, "n_mels")) {
            return im_fail(err, "n_mels is %d in %s, but input \"%s\" takes %lld; make them agree",
                           setup->config.n_mels, im_speech_origin(setup, "n_mels"), port->name,
                           (long long)fixed);
        }
        json_t *value = json_integer(fixed);
        bool ok = im_logmel_set(&setup->config, "n_mels", value, err);
        json_decref(value);
        if (!ok) {
            return im_error_context(err, "input \"%s\"", port->name);
        }
    }
    setup->features.frame_axis = axes[!mel];
    setup->features.layout = layout_of(port, (im_shape){3, {-1, -1, -1}}, axes[!mel], batch_size);
    setup->features.layout.shape.dims[axes[mel]] = setup->config.n_mels;
    return true;
}

static int64_t fixed_frames(const im_frame_input *input)
{
    return input->port && input->port->has_shape ? input->port->shape.dims[input->frame_axis] : -1;
}

static size_t last_long_axis(const im_port *port)
{
    size_t axis = port && port->has_shape ? IM_MAX(port->shape.rank, 1) - 1 : 1;
    while (axis > 1 && port->shape.dims[axis] == 1) {
        axis--;
    }
    return axis;
}

/* Whether the input can hold one number for each frame. */
static bool can_mask(const im_port *port)
{
    bool can = port->kind == IM_VALUE_TENSOR && (!port->has_shape || port->shape.rank > 0)
            && (port->dtype == IM_DTYPE_UNKNOWN || im_dtype_bits(port->dtype) >= 8);
    for (size_t axis = 1; port->has_shape && axis < last_long_axis(port); axis++) {
        can = can && port->shape.dims[axis] == 1;
    }
    return can;
}

/* Without a name to go by, only a mask whose length is declared like that of the features. A
 * "padding mask" is left alone, since it marks the opposite. */
static const im_port *guess_mask(const im_signature *signature, const im_frame_input *features)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        const im_port *port = &signature->inputs[i];
        const im_frame_input mask = {.port = port, .frame_axis = last_long_axis(port)};
        bool linked = signature->input_count == 2 || fixed_frames(&mask) > 0
                   || im_str_equal(port->symbols[mask.frame_axis],
                                   features->port->symbols[features->frame_axis]);
        if (port != features->port && mentions(port->name, "mask") && can_mask(port)
            && !mentions(port->name, "pad") && linked
            && fixed_frames(&mask) == fixed_frames(features)) {
            return port;
        }
    }
    return NULL;
}

static bool fit_mask(const im_signature *signature, im_speech_setup *setup, int64_t batch_size,
                     im_error *err)
{
    im_frame_input *mask = &setup->mask;
    if (!find_named(setup, "frame_mask_name", setup->metadata.mask_name, "frame_mask",
                    signature->inputs, signature->input_count, &mask->port, err)) {
        return false;
    }
    if (mask->port && (mask->port == setup->features.port || !can_mask(mask->port))) {
        return im_fail(err, "input \"%s\" cannot be a mask of frames; correct frame_mask_name",
                       mask->port->name);
    }
    mask->port = mask->port ? mask->port : guess_mask(signature, &setup->features);
    mask->frame_axis = last_long_axis(mask->port);
    mask->layout = layout_of(mask->port, (im_shape){2, {-1, -1}}, mask->frame_axis, batch_size);
    return true;
}

static bool refuse_frames(const im_speech_setup *setup, const im_frame_input *input, im_error *err)
{
    const im_logmel_config *config = &setup->config;
    return im_fail(err,
                   "max_seconds is %g in %s, which gives %zu frames at sample_rate %d and "
                   "hop_length %d, but input \"%s\" takes %lld; make them agree",
                   config->max_seconds, im_speech_origin(setup, "max_seconds"), setup->frames,
                   config->sample_rate, config->hop_length, input->port->name,
                   (long long)fixed_frames(input));
}

/* Makes the window of audio as long as the frames need, unless it gives them already. */
static bool adopt_frames(im_speech_setup *setup, size_t frames, im_error *err)
{
    im_logmel_config *config = &setup->config;
    size_t window = (size_t)round(config->max_seconds * config->sample_rate);
    if (frames > IM_AUDIO_MAX_SAMPLES / (size_t)config->hop_length) {
        return im_fail(err, "%zu frames are more than the limit of %zu; use fewer", frames,
                       IM_AUDIO_MAX_SAMPLES / (size_t)config->hop_length);
    }
    if (im_framing_of(config, window).frames != frames) {
        config->max_seconds = (double)im_framing_samples_for(config, frames) / config->sample_rate;
    }
    setup->frames = frames;
    return true;
}

static bool fit_frames(im_speech_setup *setup, int64_t asked, im_error *err)
{
    const im_logmel_config *config = &setup->config;
    const im_frame_input *input =
        fixed_frames(&setup->mask) > 0 && fixed_frames(&setup->features) < 0 ? &setup->mask
                                                                             : &setup->features;
    int64_t fixed = fixed_frames(input);
    if (asked && fixed >= 0 && asked != fixed) {
        return im_fail(err, "--frames is %lld, but input \"%s\" takes %lld; leave the flag out",
                       (long long)asked, input->port->name, (long long)fixed);
    }
    if (asked
        || (fixed >= 0 && !(im_speech_states(setup, "max_seconds") && config->max_seconds > 0))) {
        return adopt_frames(setup, (size_t)(asked ? asked : fixed), err);
    }
    double seconds = config->max_seconds > 0 ? config->max_seconds : IM_SPEECH_USUAL_SECONDS;
    double window = seconds * config->sample_rate;
    size_t by_variant = im_framing_of(config, (size_t)round(window)).frames;
    size_t by_rule = (size_t)nearbyint(window / config->hop_length);
    bool has_variant = setup->from_audio || setup->variant || setup->metadata.variant;
    setup->frames = has_variant ? by_variant : by_rule;
    if (config->max_seconds > 0 && setup->frames == 0) {
        return im_fail(err, "max_seconds is %g in %s, which is too short for one frame; raise it",
                       config->max_seconds, im_speech_origin(setup, "max_seconds"));
    }
    /* While no front end runs, a model may have been made for either count. */
    if (!setup->from_audio && fixed > 0
        && ((size_t)fixed == by_rule || (size_t)fixed == by_variant)) {
        setup->frames = (size_t)fixed;
    }
    return fixed < 0 || (size_t)fixed == setup->frames || refuse_frames(setup, input, err);
}

/* The model of a checkpoint is called as model(features, mask). */
static bool declare_checkpoint(im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    const json_t *checkpoint = json_object_get(feeding->model->answer.facts, "checkpoint");
    int64_t mels = im_json_int(json_object_get(checkpoint, "model_config"), "n_mels", 0);
    const im_metadata *metadata = &setup->metadata;
    json_t *json =
        json_pack("{s[{ss ss s[sIs]} {ss ss s[ss]}] s[]}", "inputs", "name",
                  metadata->features_name ? metadata->features_name : "log_mel", "dtype", "float32",
                  "shape", "batch", (json_int_t)(mels > 0 ? mels : setup->config.n_mels), "frames",
                  "name", metadata->mask_name ? metadata->mask_name : "frame_mask", "dtype", "bool",
                  "shape", "batch", "frames", "outputs");
    bool ok = im_signature_from_json(json, &setup->checkpoint_signature, err);
    feeding->signature = &setup->checkpoint_signature;
    json_decref(json);
    return ok;
}

static bool find_output(const im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    const im_signature *signature = feeding->signature;
    const im_port *port = NULL;
    if (signature == &setup->checkpoint_signature) {
        /* Its runtime gives every output when none has this name. */
        setup->output = "endpoint_probability";
        return true;
    }
    bool ok = !im_model_has_graph(feeding->model) || setup->metadata.kind != IM_METADATA_MODEL
           || find_named(setup, "endpoint_output_name", setup->metadata.output_name,
                         "endpoint_probability", signature->outputs, signature->output_count, &port,
                         err);
    setup->output = port ? port->name : NULL;
    return ok;
}

bool im_speech_fit_model(im_feeding *feeding, im_speech_setup *setup, im_error *err)
{
    if (!feeding->signature && !declare_checkpoint(feeding, setup, err)) {
        return false;
    }
    const im_signature *signature = feeding->signature;
    int64_t batch_size = feeding->request.batch_size;
    return find_named(setup, "input_features_name", setup->metadata.features_name, "log_mel",
                      signature->inputs, signature->input_count, &setup->features.port, err)
        && (setup->features.port || guess_features(feeding, setup, err))
        && fit_mels(setup, batch_size, err) && fit_mask(signature, setup, batch_size, err)
        && fit_frames(setup, im_json_int(feeding->point, "frames", 0), err)
        && find_output(feeding, setup, err);
}
