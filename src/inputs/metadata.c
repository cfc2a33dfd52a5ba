#include "inputs/metadata.h"

#include "inputs/names.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_ENTRIES = 256,
    MAX_SIZE = 1 << 20,
};

/* As in "640", "[640, 480]" or "1x3x224x224". Any other text gives rank 0. */
static im_shape parse_sizes(const char *text)
{
    static const char between[] = " ,x[]()";
    im_shape sizes = {0};
    for (text += strspn(text, between); *text; text += strspn(text, between)) {
        char *end = NULL;
        long size = strtol(text, &end, 10);
        if (end == text || size > MAX_SIZE || sizes.rank == IM_MAX_RANK) {
            return (im_shape){0};
        }
        sizes.dims[sizes.rank++] = size;
        text = end;
    }
    return sizes;
}

/* What the entry gives for the axis, or 0. */
static int64_t size_in(const im_study *study, im_axis_id axis, const char *key,
                       const im_shape *sizes)
{
    const char *symbol = im_study_symbol(study, axis);
    size_t position = IM_AXIS_POSITION(axis);
    bool pixels = study->axes[axis].kind == IM_AXIS_PIXELS;
    bool is_width = position > 0 && study->axes[axis - 1].kind == IM_AXIS_PIXELS;
    if (sizes->rank == 1 && symbol && strcasecmp(key, symbol) == 0) {
        return sizes->dims[0];
    }
    if (!im_name_suggests(key, "img image input crop resolution")
        || im_name_suggests(key, "max min patch output")) {
        return 0;
    }
    if (!im_name_suggests(key, "imgsz size shape resolution")) {
        return pixels && sizes->rank == 1 && im_name_suggests(key, is_width ? "width" : "height")
                 ? sizes->dims[0]
                 : 0;
    }
    if (sizes->rank == study->ports[IM_AXIS_INPUT(axis)].shape.rank && IM_AXIS_INPUT(axis) == 0
        && im_name_suggests(key, "input")) {
        return sizes->dims[position];
    }
    size_t first = sizes->rank == 3 && sizes->dims[0] <= 4; /* channels */
    return pixels && sizes->rank <= 3 ? sizes->dims[IM_MIN(first + is_width, sizes->rank - 1)] : 0;
}

void im_metadata_read(im_study *study)
{
    const char *key = NULL;
    const json_t *text = NULL;
    size_t count = 0;
    json_object_foreach ((json_t *)study->hints.metadata, key, text) {
        im_shape sizes = parse_sizes(json_string_value(text));
        bool wanted = sizes.rank && count++ < MAX_ENTRIES;
        for (im_axis_id id = 1; wanted && id <= study->count * IM_MAX_RANK; id++) {
            im_axis *axis = &study->axes[id];
            int64_t size =
                axis->kind > IM_AXIS_PAST && !axis->broadcast ? size_in(study, id, key, &sizes) : 0;
            if (size > 0) {
                axis->preferred = (im_size_demand){size, "the size in the file's metadata", key};
            }
        }
    }
}
