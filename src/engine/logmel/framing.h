/* Which samples a front end keeps, how it pads them, and which frames they give. */
#pragma once

#include "engine/logmel/config.h"

typedef struct {
    size_t skipped; /* samples cut from the start of the audio */
    size_t kept;
    size_t lead;   /* zeros before the kept samples */
    size_t length; /* with the padding */
    size_t frames; /* 0 when the audio is too short for one */
    /* The frames centred on audio and not on padding, which the mask marks; at least one. */
    size_t first_heard;
    size_t heard;
} im_framing;

im_framing im_framing_of(const im_logmel_config *config, size_t samples);
/* Where the first frame's window starts in the padded audio: before it, if frames are centred. */
ptrdiff_t im_framing_origin(const im_logmel_config *config);
/* The fewest samples that give so many frames, cropping and padding aside. */
size_t im_framing_samples_for(const im_logmel_config *config, size_t frames);
