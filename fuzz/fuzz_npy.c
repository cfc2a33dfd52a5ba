#include "fuzz.h"

#include "format/tensor/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_tensor tensor = {0};
    im_error err;
    if (im_npy_parse((im_bytes){data, size}, &tensor, &err)) {
        im_tensor_free(&tensor);
    }
    return 0;
}
