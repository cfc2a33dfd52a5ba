#include "format/gguf/header.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

enum {
    TYPE_STRING = 8,
    TYPE_ARRAY = 9,
    MOST_DIMENSIONS = 4,
    USUAL_ALIGNMENT = 32,
};

/* Reads past the end give zeros, so a walk need only look at `cut` in its loops. */
typedef struct {
    im_bytes rest;
    bool cut;
    bool damaged;
} cursor;

static im_bytes take(cursor *c, uint64_t size)
{
    c->cut |= size > c->rest.size;
    im_bytes taken = {c->rest.data, c->cut ? 0 : size};
    c->rest = (im_bytes){c->rest.data + taken.size, c->rest.size - taken.size};
    return taken;
}

static uint64_t take_number(cursor *c, size_t size)
{
    im_bytes bytes = take(c, size);
    uint64_t value = 0;
    for (size_t i = bytes.size; i-- > 0;) {
        value = value << 8 | bytes.data[i];
    }
    return value;
}

static im_bytes take_string(cursor *c)
{
    return take(c, take_number(c, 8));
}

static bool goes_on(const cursor *c)
{
    return !c->cut && !c->damaged;
}

static bool ends_with(im_bytes text, const char *end)
{
    size_t size = strlen(end);
    return text.size >= size && memcmp(text.data + text.size - size, end, size) == 0;
}

static bool is(im_bytes text, const char *name)
{
    return text.size == strlen(name) && ends_with(text, name);
}

/* A number's bits, or 0 for any other value. Arrays do not nest, as in llama.cpp. */
static uint64_t take_scalar(cursor *c, uint64_t type, im_bytes *text)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type == TYPE_STRING) {
        *text = take_string(c);
        return 0;
    }
    c->damaged |= type >= IM_COUNT(sizes) || type == TYPE_ARRAY;
    return c->damaged ? 0 : take_number(c, sizes[type]);
}

static uint64_t take_value(cursor *c, im_bytes *text)
{
    uint64_t type = take_number(c, 4);
    if (type != TYPE_ARRAY) {
        return take_scalar(c, type, text);
    }
    type = take_number(c, 4);
    for (uint64_t left = take_number(c, 8); left && goes_on(c); left--) {
        take_scalar(c, type, &(im_bytes){0});
    }
    return 0;
}

static void read_setting(cursor *c, im_gguf_header *header, uint64_t *alignment)
{
    im_bytes key = take_string(c);
    im_bytes text = {0};
    uint64_t number = take_value(c, &text);
    if (is(key, "general.architecture") && text.size) {
        snprintf(header->architecture, sizeof header->architecture, "%.*s",
                 (int)IM_MIN(text.size, sizeof header->architecture), (const char *)text.data);
    }
    uint64_t *field = is(key, "general.alignment")         ? alignment
                    : is(key, "split.no")                  ? &header->part
                    : is(key, "split.count")               ? &header->parts
                    : ends_with(key, ".context_length")    ? &header->context
                    : ends_with(key, ".expert_count")      ? &header->experts
                    : ends_with(key, ".expert_used_count") ? &header->active
                                                           : NULL;
    if (field) {
        *field = number;
    }
}

/* For a type that came after these, as little as it could be. */
static uint64_t bytes_of(uint64_t type, uint64_t elements)
{
    static const struct {
        uint16_t elements, bytes;
    } blocks[] = {
        [0] = {1, 4},      [1] = {1, 2},      [2] = {32, 18},    [3] = {32, 20},
        [6] = {32, 22},    [7] = {32, 24},    [8] = {32, 34},    [9] = {32, 36},
        [10] = {256, 84},  [11] = {256, 110}, [12] = {256, 144}, [13] = {256, 176},
        [14] = {256, 210}, [15] = {256, 292}, [16] = {256, 66},  [17] = {256, 74},
        [18] = {256, 98},  [19] = {256, 50},  [20] = {32, 18},   [21] = {256, 110},
        [22] = {256, 82},  [23] = {256, 136}, [24] = {1, 1},     [25] = {1, 2},
        [26] = {1, 4},     [27] = {1, 8},     [28] = {1, 8},     [29] = {256, 56},
        [30] = {1, 2},     [34] = {256, 54},  [35] = {256, 66},  [39] = {32, 17},
        [40] = {64, 36},   [41] = {128, 18},
    };
    bool known = type < IM_COUNT(blocks) && blocks[type].elements;
    return known ? elements / blocks[type].elements * blocks[type].bytes : elements / 8;
}

/* Returns where the tensor ends, counted from the start of the data. */
static uint64_t read_tensor(cursor *c, im_gguf_header *header)
{
    const uint64_t most = (uint64_t)1 << 56;
    im_bytes name = take_string(c);
    uint64_t dimensions = take_number(c, 4);
    uint64_t elements = 1;
    c->damaged |= dimensions > MOST_DIMENSIONS;
    for (uint64_t i = 0; i < dimensions && goes_on(c); i++) {
        c->damaged |= __builtin_mul_overflow(elements, take_number(c, 8), &elements);
    }
    uint64_t bytes = bytes_of(take_number(c, 4), elements);
    uint64_t offset = take_number(c, 8);
    c->damaged |= elements > most || offset > most;
    *(is(name, "token_embd.weight")     ? &header->embedding_bytes
      : ends_with(name, "_embd.weight") ? &header->lookup_bytes
      : ends_with(name, "_exps.weight") ? &header->expert_bytes
                                        : &header->dense_bytes) += bytes;
    header->has_output |= is(name, "output.weight");
    header->parameters += (double)elements;
    header->tensors++;
    return offset + bytes;
}

bool im_gguf_recognises(im_bytes bytes)
{
    return bytes.size >= 4 && memcmp(bytes.data, "GGUF", 4) == 0;
}

static bool check_size(const cursor *c, size_t size, uint64_t needed, im_error *err)
{
    if (c->cut) {
        return im_fail(err,
                       "is cut short or damaged: its %zu bytes end within its header; "
                       "download or convert it again",
                       size);
    }
    if (c->damaged) {
        return im_fail(err, "its header is damaged before byte %zu; download or convert it again",
                       size - c->rest.size);
    }
    return size >= needed
        || im_fail(err,
                   "is cut short: it has %s, and its tensors need %s more; download or "
                   "convert it again",
                   im_units_bytes((double)size).text, im_units_bytes((double)(needed - size)).text);
}

bool im_gguf_header_read(im_bytes bytes, im_gguf_header *header, im_error *err)
{
    if (!im_gguf_recognises(bytes)) {
        return im_fail(err, "is not a GGUF file; download or convert it again");
    }
    cursor c = {.rest = {bytes.data + 4, bytes.size - 4}};
    uint64_t version = take_number(&c, 4);
    if (!c.cut && version != 2 && version != 3) {
        return im_fail(err, "is not GGUF of version 2 or 3, in little-endian order; convert the "
                            "model again");
    }
    uint64_t tensors = take_number(&c, 8);
    uint64_t alignment = USUAL_ALIGNMENT;
    for (uint64_t left = take_number(&c, 8); left && goes_on(&c); left--) {
        read_setting(&c, header, &alignment);
    }
    c.damaged |= alignment == 0 || alignment > UINT32_MAX;
    uint64_t data_bytes = 0;
    for (uint64_t i = 0; i < tensors && goes_on(&c); i++) {
        uint64_t end = read_tensor(&c, header);
        data_bytes = IM_MAX(data_bytes, end);
    }
    uint64_t start = bytes.size - c.rest.size;
    start += tensors && goes_on(&c) ? (alignment - start % alignment) % alignment : 0;
    return check_size(&c, bytes.size, start + data_bytes, err);
}
