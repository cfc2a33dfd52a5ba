/* PNG, through libpng. Its simplified interface is of no use, since that corrects gamma. */
#include "format/image/pixels.h"

#include <png.h>
#include <string.h>

static void give_up(png_structp png, const char *cause)
{
    im_picture_damaged(cause, png_get_error_ptr(png));
    png_longjmp(png, 1);
}

static void pass_over(png_structp png, const char *warning)
{
    (void)png, (void)warning;
}

static void supply(png_structp png, png_bytep data, size_t size)
{
    im_bytes *rest = png_get_io_ptr(png);
    if (size > rest->size) {
        png_error(png, "the file is cut short");
    }
    memcpy(data, rest->data, size);
    *rest = (im_bytes){rest->data + size, rest->size - size};
}

static void read_pixels(png_structp png, png_infop info, im_picture *picture)
{
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    while (passes-- > 0) {
        for (size_t y = 0; y < picture->height; y++) {
            png_read_row(png, picture->rgb + 3 * y * picture->width, NULL);
        }
    }
    png_read_end(png, info);
}

static bool decode(png_structp png, png_infop info, im_picture *picture, im_error *err)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    png_read_info(png, info);
    if (!im_picture_create(picture, png_get_image_width(png, info), png_get_image_height(png, info),
                           err)) {
        return false;
    }
    read_pixels(png, info, picture);
    return true;
}

bool im_decode_png(im_bytes bytes, im_picture *picture, im_buffer *exif, im_error *err)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, give_up, pass_over);
    png_infop info = png_create_info_struct(png);
    png_bytep data = NULL;
    png_uint_32 size = 0;
    png_set_read_fn(png, &bytes, supply);
    bool ok = info ? decode(png, info, picture, err) : im_fail(err, "libpng did not start");
    if (ok && png_get_eXIf_1(png, info, &size, &data)) {
        im_buffer_add(exif, data, size);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
