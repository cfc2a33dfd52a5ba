#include "format/flatbuffer/table.h"

#include "base/str.h"

#include <string.h>

enum {
    OFFSET = 4, /* bytes, as are those of a count */
    SLOT = 2,
};

static bool holds(im_flatbuffer *buffer, size_t at, size_t size)
{
    buffer->damaged |= at > buffer->bytes.size || size > buffer->bytes.size - at;
    return !buffer->damaged;
}

static uint64_t unsigned_at(im_flatbuffer *buffer, size_t at, size_t width)
{
    uint64_t value = 0;
    for (size_t i = holds(buffer, at, width) ? width : 0; i-- > 0;) {
        value = value << 8 | buffer->bytes.data[at + i];
    }
    return value;
}

static int64_t signed_at(im_flatbuffer *buffer, size_t at, size_t width)
{
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (int64_t)((unsigned_at(buffer, at, width) ^ sign) - sign);
}

static size_t follow(im_flatbuffer *buffer, size_t at)
{
    return at ? at + unsigned_at(buffer, at, OFFSET) : 0;
}

/* A table starts with the distance back to a list of slots: that list's size, the table's, and
 * then each field's offset. */
static size_t place_of(im_flat_table table, size_t field)
{
    if (!table.at) {
        return 0;
    }
    size_t slots = table.at - (size_t)signed_at(table.buffer, table.at, OFFSET);
    size_t slot = SLOT * (2 + field);
    size_t offset = slot < unsigned_at(table.buffer, slots, SLOT)
                      ? unsigned_at(table.buffer, slots + slot, SLOT)
                      : 0;
    return offset ? table.at + offset : 0;
}

bool im_flatbuffer_is(im_bytes bytes, const char identifier[static 4])
{
    return bytes.size >= OFFSET + 4 && memcmp(bytes.data + OFFSET, identifier, 4) == 0;
}

im_flat_table im_flatbuffer_root(im_flatbuffer *buffer)
{
    return (im_flat_table){buffer, unsigned_at(buffer, 0, OFFSET)};
}

int64_t im_flat_number(im_flat_table table, size_t field, size_t width)
{
    size_t at = place_of(table, field);
    return at ? signed_at(table.buffer, at, width) : 0;
}

im_flat_table im_flat_child(im_flat_table table, size_t field)
{
    return (im_flat_table){table.buffer, follow(table.buffer, place_of(table, field))};
}

im_flat_vector im_flat_list(im_flat_table table, size_t field, size_t item_width)
{
    im_flatbuffer *buffer = table.buffer;
    size_t at = follow(buffer, place_of(table, field));
    size_t count = at ? unsigned_at(buffer, at, OFFSET) : 0;
    buffer->visited += count;
    buffer->damaged |= buffer->visited > 4 * buffer->bytes.size;
    return at && holds(buffer, at + OFFSET, count * item_width)
             ? (im_flat_vector){buffer, at + OFFSET, count}
             : (im_flat_vector){.buffer = buffer};
}

char *im_flat_text(im_flat_table table, size_t field)
{
    im_flat_vector text = im_flat_list(table, field, 1);
    return im_str_copy_n((const char *)table.buffer->bytes.data + text.at, text.count);
}

int64_t im_flat_number_at(im_flat_vector vector, size_t index, size_t width)
{
    vector.buffer->damaged |= index >= vector.count;
    return signed_at(vector.buffer, vector.at + index * width, width);
}

im_flat_table im_flat_child_at(im_flat_vector vector, size_t index)
{
    vector.buffer->damaged |= index >= vector.count;
    size_t at = follow(vector.buffer, vector.at + index * OFFSET);
    return (im_flat_table){vector.buffer, vector.buffer->damaged ? 0 : at};
}
