/* A picture in memory, and the decoders that make one. Workers call none of this folder, which
 * keeps the libraries for pictures out of them. */
#pragma once

#include "base/buffer.h"

enum {
    IM_PICTURE_MAX_SIDE = 65535,
    IM_PICTURE_MAX_PIXELS = 1 << 27,
};

typedef struct {
    size_t width, height;
    uint8_t *rgb; /* row by row, three bytes to a pixel */
} im_picture;

/* A black one. Refuses one beyond the limits before it is allocated. */
bool im_picture_create(im_picture *picture, size_t width, size_t height, im_error *err);
void im_picture_free(im_picture *picture);

/* Gives the colours that Pillow's convert("RGB") does: grey is repeated, alpha is dropped and no
 * profile is applied. Appends any EXIF data as it is stored. Free the picture even if this fails.
 */
typedef bool im_picture_decoder(im_bytes bytes, im_picture *picture, im_buffer *exif,
                                im_error *err);

im_picture_decoder im_decode_jpeg, im_decode_png, im_decode_webp;

/* Returns false. */
bool im_picture_damaged(const char *cause, im_error *err);
