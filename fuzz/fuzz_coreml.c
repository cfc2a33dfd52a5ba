#include "fuzz.h"

#include "format/coreml/defaults.h"

/* All that is done with a description that has passed its check. */
static void use(bool read, json_t *description)
{
    im_error err;
    im_signature signature = {0};
    im_buffer text = {0};
    json_t *shapes = json_pack("{s[ii]}", "tokens", 1, 57);
    json_t *values = json_array();
    if (read && im_coreml_check(description, &err)) {
        im_coreml_signature(description, &signature, &err);
        im_coreml_add_defaults(description, NULL, shapes, values, &err);
        im_coreml_print_flexibility(&text,
                                    json_array_get(json_object_get(description, "inputs"), 0));
    }
    im_signature_free(&signature);
    im_buffer_free(&text);
    json_decref(shapes);
    json_decref(values);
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
