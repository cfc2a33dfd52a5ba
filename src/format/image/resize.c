#include "format/image/resize.h"

#include <math.h>

enum {
    WEIGHT_BITS = 22
};

/* The pixels that make up a new one. */
typedef struct {
    size_t first, count;
    int32_t *weights;
} blend;

static double reach_of(im_filter filter)
{
    return filter == IM_FILTER_LANCZOS ? 3 : filter == IM_FILTER_BICUBIC ? 2 : 1;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

/* The cubic is that of Keys, with a = -1/2. */
static double weigh(im_filter filter, double distance)
{
    double x = fabs(distance);
    return x >= reach_of(filter)       ? 0
         : filter == IM_FILTER_LANCZOS ? sinc(x) * sinc(x / 3)
         : filter != IM_FILTER_BICUBIC ? 1 - x
         : x < 1                       ? (1.5 * x - 2.5) * x * x + 1
                                       : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

/* In shrinking, the filter is widened to cover every old pixel. */
static blend blend_at(int64_t place, size_t size, int64_t scaled, im_filter filter)
{
    double step = (double)size / (double)scaled;
    double centre = ((double)place + 0.5) * step;
    double width = fmax(step, 1);
    if (filter == IM_FILTER_NEAREST) {
        return (blend){(size_t)centre, 1, im_memdup(&(int32_t){1 << WEIGHT_BITS}, sizeof(int32_t))};
    }
    size_t first = (size_t)fmax(centre - reach_of(filter) * width + 0.5, 0);
    size_t count = (size_t)fmin(centre + reach_of(filter) * width + 0.5, (double)size) - first;
    blend made = {first, count, im_alloc(count, sizeof *made.weights)};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weigh(filter, ((double)(first + i) + 0.5 - centre) / width);
    }
    for (size_t i = 0; i < count; i++) {
        double weight = weigh(filter, ((double)(first + i) + 0.5 - centre) / width) / sum;
        made.weights[i] = (int32_t)lround(weight * (1 << WEIGHT_BITS));
    }
    return made;
}

static blend *make_blends(size_t size, im_span_of_pixels span, im_filter filter)
{
    blend *blends = im_alloc((size_t)span.kept, sizeof *blends);
    for (int64_t place = IM_MAX(span.first, 0); place < IM_MIN(span.first + span.kept, span.scaled);
         place++) {
        blends[place - span.first] = blend_at(place, size, span.scaled, filter);
    }
    return blends;
}

static void free_blends(blend *blends, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(blends[i].weights);
    }
    free(blends);
}

/* `line` is the first of the old pixels, which lie `stride` bytes apart. */
static void mix(const blend *of, const uint8_t *line, size_t stride, uint8_t *pixel)
{
    for (size_t c = 0; c < 3; c++) {
        int32_t sum = 1 << (WEIGHT_BITS - 1);
        for (size_t i = 0; i < of->count; i++) {
            sum += of->weights[i] * line[(of->first + i) * stride + c];
        }
        pixel[c] = (uint8_t)IM_MIN(IM_MAX(sum, 0) >> WEIGHT_BITS, UINT8_MAX);
    }
}

bool im_picture_resize(const im_picture *picture, im_span_of_pixels across, im_span_of_pixels down,
                       im_filter filter, im_picture *resized, im_error *err)
{
    size_t width = (size_t)across.kept, height = (size_t)down.kept;
    im_picture narrowed = {0};
    if (!im_picture_create(resized, width, height, err)
        || !im_picture_create(&narrowed, width, picture->height, err)) {
        im_picture_free(resized);
        return false;
    }
    blend *columns = make_blends(picture->width, across, filter);
    blend *rows = make_blends(picture->height, down, filter);
    for (size_t y = 0; y < picture->height; y++) {
        for (size_t x = 0; x < width; x++) {
            mix(&columns[x], picture->rgb + 3 * y * picture->width, 3,
                narrowed.rgb + 3 * (y * width + x));
        }
    }
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            mix(&rows[y], narrowed.rgb + 3 * x, 3 * width, resized->rgb + 3 * (y * width + x));
        }
    }
    free_blends(columns, width);
    free_blends(rows, height);
    im_picture_free(&narrowed);
    return true;
}
