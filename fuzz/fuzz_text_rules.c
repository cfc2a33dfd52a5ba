/* A text, and after a form feed a tokenizer's rule to apply to it: a regular expression or, after a
 * second form feed, the bytes of a character map. A whole tokenizer.json seldom reaches these. */
#include "fuzz.h"

#include "engine/tokenizer/charsmap.h"
#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/utf8.h"

#include <openssl/evp.h>

/* Matches go forward, and hold whole characters. */
static void check_regex(im_bytes source, im_bytes text)
{
    im_error err;
    json_t *pattern =
        json_pack("{so}", "Regex", json_stringn((const char *)source.data, source.size));
    im_regex *regex = NULL;
    im_matches matches = {.text = text};
    bool ok = im_regex_open(pattern, &regex, &(im_loading){&err, false});
    for (size_t last = 0; ok && im_regex_next(regex, &matches, &err) && matches.found;
         last = matches.end) {
        if (matches.start < last || matches.end < matches.start || matches.end > text.size
            || !im_utf8_valid((im_bytes){text.data + matches.start, matches.end - matches.start})) {
            abort();
        }
    }
    im_regex_close(regex);
    json_decref(pattern);
}

/* The steps after a map trust its output to be UTF-8. */
static void check_charsmap(im_bytes blob, im_bytes text)
{
    im_error err;
    uint8_t *base64 = im_alloc(blob.size / 3 + 2, 4);
    size_t size = (size_t)EVP_EncodeBlock(base64, blob.data, (int)blob.size);
    im_charsmap map = {0};
    im_scratch out = {0};
    if (im_charsmap_open((im_bytes){base64, size}, &map, &(im_loading){&err, false})) {
        im_charsmap_apply(&map, text, 1 << 16, &out);
        if (!im_utf8_valid(im_scratch_bytes(&out))) {
            abort();
        }
    }
    im_scratch_free(&out);
    im_charsmap_free(&map);
    free(base64);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = size ? memchr(data, '\f', size) : NULL;
    const uint8_t *end = data + size;
    im_scratch text = {0};
    if (!feed || feed + 1 == end) {
        return 0;
    }
    im_utf8_repair(im_bytes_between(data, feed), &text);
    if (feed[1] == '\f') {
        check_charsmap(im_bytes_between(feed + 2, end), im_scratch_bytes(&text));
    } else {
        check_regex(im_bytes_between(feed + 1, end), im_scratch_bytes(&text));
    }
    im_scratch_free(&text);
    return 0;
}
