#include "fuzz.h"

#include "format/coreml/defaults.h"
#include "format/coreml/forms.h"

/* All that is done with a description that has passed its check. */
static void use(bool read, json_t *description)
{
    im_error err;
    im_model_file file = {.content = description};
    im_buffer text = {0};
    im_input_request request = {0};
    im_request_add(&request, (im_request_part){IM_PART_SHAPE, "tokens", .shape = {2, {1, 57}}});
    if (read && im_coreml_check(description, &err)
        && im_coreml_signature(description, &file.signature, &err)) {
        im_coreml_hint(&file, &request, &err);
        im_coreml_print_flexibility(&text,
                                    json_array_get(json_object_get(description, "inputs"), 0));
    }
    im_signature_free(&file.signature);
    im_buffer_free(&text);
    im_request_free(&request);
    json_object_clear(description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_error err;
    json_t *description = json_object();
    json_t *metadata = json_loadb((const char *)data, size, 0, NULL);
    use(im_coreml_read_message((im_bytes){data, size}, description, &err), description);
    use(im_coreml_read_program((im_bytes){data, size}, description, &err), description);
    use(im_coreml_read_metadata(metadata, description, &err), description);
    json_decref(metadata);
    json_decref(description);
    return 0;
}
