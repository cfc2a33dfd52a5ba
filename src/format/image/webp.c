/* WebP, through libwebp. Of an animation it takes the first frame. */
#include "format/image/pixels.h"

#include <string.h>
#include <webp/demux.h>

static bool read_pixels(const WebPData *data, im_picture *picture)
{
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(data, NULL);
    uint8_t *rgba = NULL;
    bool ok = decoder && WebPAnimDecoderGetNext(decoder, &rgba, &(int){0});
    for (size_t i = 0; ok && i < picture->width * picture->height; i++) {
        memcpy(picture->rgb + 3 * i, rgba + 4 * i, 3);
    }
    WebPAnimDecoderDelete(decoder);
    return ok;
}

bool im_decode_webp(im_bytes bytes, im_picture *picture, im_buffer *exif, im_error *err)
{
    const WebPData data = {bytes.data, bytes.size};
    WebPDemuxer *file = WebPDemux(&data);
    WebPChunkIterator chunk;
    if (!file) {
        return im_picture_damaged("the file is cut short or damaged", err);
    }
    if (WebPDemuxGetChunk(file, "EXIF", 1, &chunk)) {
        im_buffer_add(exif, chunk.chunk.bytes, chunk.chunk.size);
        WebPDemuxReleaseChunkIterator(&chunk);
    }
    bool ok = im_picture_create(picture, WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH),
                                WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT), err)
           && (read_pixels(&data, picture) || im_picture_damaged("its data is damaged", err));
    WebPDemuxDelete(file);
    return ok;
}
