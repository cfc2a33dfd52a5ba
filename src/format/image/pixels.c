#include "format/image/pixels.h"

bool im_picture_create(im_picture *picture, size_t width, size_t height, im_error *err)
{
    if (width > IM_PICTURE_MAX_SIDE || height > IM_PICTURE_MAX_SIDE
        || width * height > IM_PICTURE_MAX_PIXELS) {
        return im_fail(err,
                       "%zu by %zu pixels are over the limit of %d million, or %d to a side; scale "
                       "it down",
                       width, height, IM_PICTURE_MAX_PIXELS / 1000000, IM_PICTURE_MAX_SIDE);
    }
    *picture = (im_picture){width, height, im_try_alloc(width * height, 3, err)};
    return picture->rgb != NULL;
}

void im_picture_free(im_picture *picture)
{
    free(picture->rgb);
    *picture = (im_picture){0};
}

bool im_picture_damaged(const char *cause, im_error *err)
{
    return im_fail(err, "cannot be decoded (%s); save it anew, or remove it", cause);
}
