/* JPEG, through libjpeg. */
#include "format/image/pixels.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

typedef struct {
    struct jpeg_decompress_struct info;
    struct jpeg_error_mgr faults;
    jmp_buf escape;
    im_error *err;
} decoder;

static void give_up(j_common_ptr info)
{
    decoder *d = (decoder *)info;
    char cause[JMSG_LENGTH_MAX];
    info->err->format_message(info, cause);
    im_picture_damaged(cause, d->err);
    longjmp(d->escape, 1);
}

/* libjpeg only warns when it makes up the pixels that it cannot read. */
static void heed(j_common_ptr info, int level)
{
    int code = info->err->msg_code;
    if (level < 0
        && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE
            || code == JWRN_MUST_RESYNC || code == JWRN_BOGUS_PROGRESSION)) {
        give_up(info);
    }
}

/* Inks are stored inverted, as Adobe's programs write them. */
static void mix_inks(const uint8_t *inks, size_t width, uint8_t *rgb)
{
    for (size_t x = 0; x < width; x++) {
        unsigned light = inks[4 * x + 3];
        for (size_t c = 0; c < 3; c++) {
            rgb[3 * x + c] = (uint8_t)((inks[4 * x + c] * light + 127) / 255);
        }
    }
}

static void read_pixels(j_decompress_ptr info, im_picture *picture)
{
    bool inked = info->num_components == 4;
    info->out_color_space = inked ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(info);
    JSAMPARRAY inks =
        info->mem->alloc_sarray((j_common_ptr)info, JPOOL_IMAGE, 4 * info->output_width, 1);
    for (size_t y = 0; y < picture->height; y++) {
        uint8_t *row = picture->rgb + 3 * y * picture->width;
        jpeg_read_scanlines(info, inked ? inks : &row, 1);
        if (inked) {
            mix_inks(*inks, picture->width, row);
        }
    }
}

static bool decode(decoder *d, im_bytes bytes, im_picture *picture, im_buffer *exif)
{
    if (setjmp(d->escape)) {
        return false;
    }
    jpeg_create_decompress(&d->info);
    jpeg_mem_src(&d->info, bytes.data, bytes.size);
    jpeg_save_markers(&d->info, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&d->info, TRUE);
    for (jpeg_saved_marker_ptr at = d->info.marker_list; at && !exif->size; at = at->next) {
        if (at->data_length > 4 && memcmp(at->data, "Exif", 4) == 0) {
            im_buffer_add(exif, at->data, at->data_length);
        }
    }
    if (!im_picture_create(picture, d->info.image_width, d->info.image_height, d->err)) {
        return false;
    }
    read_pixels(&d->info, picture);
    return true;
}

bool im_decode_jpeg(im_bytes bytes, im_picture *picture, im_buffer *exif, im_error *err)
{
    decoder d = {.err = err};
    d.info.err = jpeg_std_error(&d.faults);
    d.faults.error_exit = give_up;
    d.faults.emit_message = heed;
    bool ok = decode(&d, bytes, picture, exif);
    jpeg_destroy_decompress(&d.info);
    return ok;
}
