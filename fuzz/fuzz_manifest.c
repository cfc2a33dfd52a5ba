#include "fuzz.h"

#include "base/jsonfile.h"
#include "base/textfile.h"
#include "workload/pipeline/parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_buffer text = {0};
    json_t *json = NULL;
    im_manifest manifest = {0};
    im_error err;
    if (im_textfile_decode((im_bytes){data, size}, &text, NULL, &err)
        && im_jsonfile_parse(im_buffer_bytes(&text), 1, &json, &err)) {
        im_manifest_parse(json, NULL, &manifest, &err);
    }
    im_manifest_free(&manifest);
    json_decref(json);
    im_buffer_free(&text);
    return 0;
}
