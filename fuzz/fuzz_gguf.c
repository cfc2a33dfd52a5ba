#include "fuzz.h"

#include "format/gguf/header.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_error err;
    im_gguf_header_read((im_bytes){data, size}, &(im_gguf_header){0}, &err);
    return 0;
}
