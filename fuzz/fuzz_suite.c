#include "fuzz.h"

#include "base/jsonfile.h"
#include "suite/parse.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *json = NULL;
    im_suite suite = {0};
    im_error err;
    *IM_PUSH(suite.sites, suite.site_count) = (im_site){IM_SITE_LOCAL, NULL};
    /* A path would have the machine's own folders hashed. */
    if (!memchr(data, '/', size) && !memchr(data, '.', size) && !memchr(data, '*', size)
        && !memchr(data, '\\', size) && !memchr(data, 0, size)
        && im_jsonfile_parse((im_bytes){data, size}, 1, &json, &err)) {
        im_suite_parse(json, NULL, &suite, &err);
    }
    im_suite_free(&suite);
    json_decref(json);
    return 0;
}
