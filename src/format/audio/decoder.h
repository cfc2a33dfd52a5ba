/* Decodes an audio file to its real end, whatever length its header states. */
#pragma once

#include "base/memory.h"

#include <mpg123.h>
#include <sndfile.h>

typedef struct {
    int descriptor;
    int64_t file_bytes; /* 0 for a pipe */
    SNDFILE *file;
    SF_INFO info;
    sf_count_t frames_read;
    mpg123_handle *mpeg; /* takes the place of `file`, which would stop at an estimated length */
    const char *doubt;   /* as in im_recording */
} im_decoder;

/* Close it whatever this returns. */
bool im_decoder_open(const char *path, im_decoder *decoder, im_error *err);
/* Gives up to `most` frames with their channels interleaved, and none at the end. */
bool im_decoder_read(im_decoder *decoder, float *values, size_t most, size_t *frames,
                     im_error *err);
/* Whether the file can be seen, without decoding it, to hold more than so many frames. */
bool im_decoder_exceeds(const im_decoder *decoder, const char *path, sf_count_t frames);
void im_decoder_close(im_decoder *decoder);
