/* Lines of a rank file, which follow those of the single bytes, and are also the text to encode. */
#include "fuzz.h"
#include "tokenizer_check.h"

#include "base/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    im_buffer file = {0};
    for (int byte = 0; byte < 256; byte++) {
        im_buffer_printf(&file, "%c%c== %d\n", digits[byte / 4], digits[byte % 4 * 16], byte);
    }
    im_buffer_add(&file, data, size);
    uint8_t *exact = im_memdup(file.data, file.size);
    im_encoding encoding = im_encodings[size / 2 % im_encoding_count];
    encoding.ranks = 0;
    check_tokenizer((im_bytes){exact, file.size}, &encoding, (im_bytes){data, size});
    free(exact);
    im_buffer_free(&file);
    return 0;
}
