/* How a model wants its pictures: the size, the crop and the range of values. */
#pragma once

#include "base/json.h"
#include "format/image/resize.h"

typedef struct {
    int64_t width, height;
} im_extent;

typedef struct {
    /* To this size, or else in proportion to these edges; with neither it stays as it is. */
    im_extent size;
    int64_t shortest_edge, longest_edge;
    im_filter filter;
    im_extent crop;    /* from the centre; 0 keeps all */
    bool crop_to_even; /* an odd margin is halved as torchvision does it, and not downwards */
    /* A byte becomes (byte * scale - mean) / deviation. */
    double scale, mean[3], deviation[3];
    bool reversed;  /* blue comes first */
    bool unchecked; /* it names a processor that may do more than its usual keys say */
} im_recipe;

/* Whether the JSON is a preprocessor_config.json for pictures, or timm's config.json. */
bool im_recipe_is_in(const json_t *json);
bool im_recipe_parse(const json_t *json, im_recipe *recipe, im_error *err);
/* That of torchvision's classifiers, for a model that takes this size. */
im_recipe im_recipe_usual(im_extent size);

bool im_recipe_fit(const im_recipe *recipe, const im_picture *picture, im_picture *fitted,
                   im_error *err);
/* "resized to a shorter side of 256, cropped to 224x224" */
void im_recipe_describe(const im_recipe *recipe, im_buffer *out);
