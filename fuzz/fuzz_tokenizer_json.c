/* A tokenizer.json, and after a form feed the text to encode; without one, the file is its text. */
#include "fuzz.h"
#include "tokenizer_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = size ? memchr(data, '\f', size) : NULL;
    im_bytes whole = {data, size};
    check_tokenizer(feed ? im_bytes_between(data, feed) : whole, NULL,
                    feed ? im_bytes_between(feed + 1, data + size) : whole);
    return 0;
}
