#include "fuzz.h"

#include "format/executorch/executorch.h"
#include "format/tflite/tflite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_error err;
    im_signature signature = {0};
    json_t *custom = json_array();
    json_t *program = json_object();
    im_tflite_read((im_bytes){data, size}, &signature, custom, &err);
    im_executorch_read((im_bytes){data, size}, program, &err);
    im_signature_free(&signature);
    json_decref(custom);
    json_decref(program);
    return 0;
}
