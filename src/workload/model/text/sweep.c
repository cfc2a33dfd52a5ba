#include "workload/model/text/sweep.h"

#include "format/rows/samples.h"

#include <string.h>

enum {
    /* No vocabulary packs prose this tightly; a text that needs more is yielding no tokens. */
    MOST_BYTES_PER_TOKEN = 256
};

static void lengthen(im_buffer *text, const json_t *rows, size_t least_bytes)
{
    while (rows && text->size < least_bytes) {
        for (size_t i = 0; i < json_array_size(rows); i++) {
            im_buffer_printf(text, "%s ", json_string_value(json_array_get(rows, i)));
        }
    }
    if (text->size < least_bytes) {
        im_sample_add(&im_samples[0], least_bytes - text->size, text);
    }
}

/* Up to the end of the word at `size`; or, where words are not parted, of the character. */
static im_bytes prefix(im_buffer *text, const json_t *rows, size_t size)
{
    lengthen(text, rows, size + 32);
    const char *start = im_buffer_text(text);
    const char *space = memchr(start + size, ' ', 24);
    size = space ? (size_t)(space - start) : size;
    while ((start[size] & 0xC0) == 0x80) {
        size++;
    }
    return (im_bytes){(const uint8_t *)start, size};
}

bool im_text_of_length(im_encoder *encoder, const json_t *rows, im_buffer *chosen, im_error *err)
{
    size_t length = encoder->options.max_length;
    im_buffer text = {0};
    im_token_ids ids = {0};
    size_t short_of = 0;
    size_t enough = 0;
    bool ok = true;
    while (ok && (!enough || enough - short_of > 1 + enough / 256)) {
        size_t size = enough ? (short_of + enough) / 2 : 2 * short_of + 4 * length;
        ok = (size / MOST_BYTES_PER_TOKEN <= length
              || im_fail(err, "the text yields too few tokens; give another with --text"))
          && im_encoder_encode(encoder, prefix(&text, rows, size), &ids, err);
        *(ids.count >= length ? &enough : &short_of) = size;
    }
    im_bytes start = prefix(&text, rows, enough);
    im_buffer_add(chosen, start.data, start.size);
    im_buffer_free(&text);
    return ok && im_encoder_encode(encoder, im_buffer_bytes(chosen), &ids, err)
        && (ids.count == length
            || im_fail(err, "%zu is too few for the special tokens; raise --lengths", length));
}
