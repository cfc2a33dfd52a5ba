#include "fuzz.h"

#include "format/image/picture.h"
#include "format/image/recipe.h"

/* The bytes are a picture, or else the settings by which a small one is prepared. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *settings = json_loadb((const char *)data, size, 0, NULL);
    im_recipe recipe = im_recipe_usual((im_extent){8, 8});
    im_picture picture = {0};
    im_picture fitted = {0};
    im_error err;
    if (settings
            ? im_recipe_parse(settings, &recipe, &err) && im_picture_create(&picture, 7, 3, &err)
            : im_picture_parse((im_bytes){data, size}, &picture, &err)) {
        im_recipe_fit(&recipe, &picture, &fitted, &err);
    }
    im_picture_free(&picture);
    im_picture_free(&fitted);
    json_decref(settings);
    return 0;
}
