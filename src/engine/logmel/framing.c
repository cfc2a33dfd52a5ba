#include "engine/logmel/framing.h"

#include "base/memory.h"

#include <math.h>

static bool is_centred(const im_logmel_config *config)
{
    return config->edges == IM_EDGES_REFLECT || config->edges == IM_EDGES_ZEROS;
}

/* The samples that must exist for there to be a first frame. */
static size_t first_frame_needs(const im_logmel_config *config)
{
    if (is_centred(config)) {
        return (size_t)config->n_fft % 2;
    }
    return (size_t)(config->edges == IM_EDGES_WHOLE ? im_logmel_win_length(config) : config->n_fft);
}

ptrdiff_t im_framing_origin(const im_logmel_config *config)
{
    if (config->edges == IM_EDGES_WHOLE) {
        return 0;
    }
    ptrdiff_t margin = (config->n_fft - im_logmel_win_length(config)) / 2;
    return is_centred(config) ? margin - config->n_fft / 2 : margin;
}

size_t im_framing_samples_for(const im_logmel_config *config, size_t frames)
{
    size_t hops = IM_MAX(frames, 1) - 1 + config->drop_last_frame;
    return IM_MAX(first_frame_needs(config) + hops * (size_t)config->hop_length, 1);
}

static size_t count_frames(const im_logmel_config *config, size_t length)
{
    if (length < im_framing_samples_for(config, 1)) {
        return 0;
    }
    size_t hops = (length - first_frame_needs(config)) / (size_t)config->hop_length;
    return hops + 1 - config->drop_last_frame;
}

/* How many frames have their centre before the sample. */
static size_t frames_before(const im_logmel_config *config, const im_framing *framing,
                            size_t sample)
{
    size_t centre = is_centred(config) ? 0 : first_frame_needs(config) / 2;
    size_t hop = (size_t)config->hop_length;
    if (sample >= framing->length) {
        return framing->frames;
    }
    return sample <= centre ? 0 : IM_MIN((sample - centre + hop - 1) / hop, framing->frames);
}

im_framing im_framing_of(const im_logmel_config *config, size_t samples)
{
    size_t limit = (size_t)round(config->max_seconds * config->sample_rate);
    bool last = config->keep == IM_KEEP_LAST;
    im_framing framing = {.kept = limit ? IM_MIN(samples, limit) : samples};

    framing.skipped = last ? samples - framing.kept : 0;
    framing.length = limit && config->pad != IM_PAD_NONE ? limit : framing.kept;
    if (config->pad == IM_PAD_LEFT || (config->pad == IM_PAD_AUTO && last)) {
        framing.lead = framing.length - framing.kept;
    }
    framing.frames = count_frames(config, framing.length);
    if (framing.frames > 0) {
        size_t end = frames_before(config, &framing, framing.lead + framing.kept);
        size_t first = frames_before(config, &framing, framing.lead);
        framing.first_heard = IM_MIN(first, framing.frames - 1);
        framing.heard = IM_MAX(end, framing.first_heard + 1) - framing.first_heard;
    }
    return framing;
}
