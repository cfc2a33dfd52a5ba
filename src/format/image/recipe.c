#include "format/image/recipe.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

enum {
    /* From this size on, a processor that has a crop_pct stretches and does not crop. */
    LEAST_STRETCHED = 384
};

/* What transformers' processors take for granted. The first stands for any other. */
typedef struct {
    const char *name;
    im_filter filter;
    bool by_edge; /* a size that is one number is that of the shorter side */
} processor;

static const processor processors[] = {
    {"ViT", IM_FILTER_BILINEAR, false},        {"DeiT", IM_FILTER_BICUBIC, false},
    {"Beit", IM_FILTER_BICUBIC, false},        {"Siglip", IM_FILTER_BICUBIC, false},
    {"Blip", IM_FILTER_BICUBIC, false},        {"Segformer", IM_FILTER_BILINEAR, false},
    {"CLIP", IM_FILTER_BICUBIC, true},         {"Bit", IM_FILTER_BICUBIC, true},
    {"ConvNext", IM_FILTER_BICUBIC, true},     {"Detr", IM_FILTER_BILINEAR, true},
    {"MobileNetV1", IM_FILTER_BILINEAR, true}, {"MobileNetV2", IM_FILTER_BILINEAR, true},
    {"MobileViT", IM_FILTER_BICUBIC, true},
};

static const processor *processor_of(const json_t *json, im_recipe *recipe)
{
    const char *type = im_json_text(json, "image_processor_type",
                                    im_json_text(json, "feature_extractor_type", NULL));
    for (const processor *p = processors; type && p < processors + IM_COUNT(processors); p++) {
        if (im_str_starts(type, p->name)
            && (im_str_starts(type + strlen(p->name), "ImageProcessor")
                || im_str_starts(type + strlen(p->name), "FeatureExtractor"))) {
            return p;
        }
    }
    recipe->unchecked = type != NULL;
    return processors;
}

static bool does(const json_t *json, const char *key, bool usually)
{
    const json_t *value = json_object_get(json, key);
    return json_is_boolean(value) ? json_is_true(value) : usually;
}

static bool is_side(int64_t pixels)
{
    return pixels > 0 && pixels <= IM_PICTURE_MAX_SIDE;
}

/* 224, [224, 224] or {"height": 224, "width": 224}. */
static bool read_extent(const json_t *value, const char *key, im_extent *extent, im_error *err)
{
    int64_t both = json_integer_value(value);
    *extent = json_is_array(value) ? (im_extent){json_integer_value(json_array_get(value, 1)),
                                                 json_integer_value(json_array_get(value, 0))}
                                   : (im_extent){im_json_int(value, "width", both),
                                                 im_json_int(value, "height", both)};
    return (is_side(extent->width) && is_side(extent->height))
        || im_fail(err, "\"%s\" gives no size; write it as {\"height\": 224, \"width\": 224}", key);
}

/* One number, or one for each colour. */
static bool read_colours(const json_t *json, const char *key, bool divides, double colours[3],
                         im_error *err)
{
    const json_t *value = json_object_get(json, key);
    for (size_t c = 0; c < 3; c++) {
        const json_t *number = json_is_array(value)
                                 ? json_array_get(value, json_array_size(value) == 1 ? 0 : c)
                                 : value;
        colours[c] = json_number_value(number);
        if (!json_is_number(number) || (divides && colours[c] == 0)) {
            return im_fail(err, "\"%s\" must hold a number for each colour, as in [0.5, 0.5, 0.5]",
                           key);
        }
    }
    return true;
}

/* Scales so that the crop takes this share of the picture. */
static bool widen(const json_t *json, im_extent *size, im_error *err)
{
    double share = im_json_number(json, "crop_pct", 0.875);
    if (!(share >= 0.1 && share <= 10)) {
        return im_fail(err, "\"crop_pct\" is %g; give a share such as 0.875", share);
    }
    *size = (im_extent){(int64_t)((double)size->width / share),
                        (int64_t)((double)size->height / share)};
    return (size->width && size->height) || im_fail(err, "\"crop_pct\" leaves no pixel; lower it");
}

static bool read_size(const json_t *json, const processor *kind, im_recipe *recipe, im_error *err)
{
    const json_t *size = json_object_get(json, "size");
    bool crops =
        json_is_number(json_object_get(json, "crop_pct")) || im_str_equal(kind->name, "ConvNext");
    bool by_edge = kind->by_edge || crops || im_json_int(json, "max_size", 0);
    int64_t edge = im_json_int(size, "shortest_edge", by_edge ? json_integer_value(size) : 0);
    if (!is_side(edge)) {
        return read_extent(size, "size", &recipe->size, err);
    }
    im_extent square = {edge, edge};
    if (crops && edge >= LEAST_STRETCHED) {
        recipe->size = square;
        return true;
    }
    recipe->crop = crops ? square : recipe->crop;
    bool ok = !crops || widen(json, &square, err);
    recipe->shortest_edge = square.width;
    recipe->longest_edge = im_json_int(size, "longest_edge", im_json_int(json, "max_size", 0));
    return ok;
}

static bool read_processor(const json_t *json, im_recipe *recipe, im_error *err)
{
    const processor *kind = processor_of(json, recipe);
    const json_t *crop = json_object_get(json, "crop_size");
    int64_t filter = im_json_int(json, "resample", kind->filter);
    if (filter < 0 || filter >= IM_FILTER_COUNT) {
        return im_fail(err,
                       "\"resample\" is %lld; use 0, 1, 2 or 3: nearest, Lanczos, bilinear or "
                       "bicubic",
                       (long long)filter);
    }
    recipe->filter = (im_filter)filter;
    recipe->scale =
        does(json, "do_rescale", true) ? im_json_number(json, "rescale_factor", recipe->scale) : 1;
    /* MobileViT has its colours reversed in place of normalised. */
    recipe->reversed = does(json, "do_flip_channel_order", im_str_equal(kind->name, "MobileViT"));
    return (!does(json, "do_resize", true) || read_size(json, kind, recipe, err))
        && (!does(json, "do_center_crop", crop && !json_is_null(crop))
            || read_extent(crop, "crop_size", &recipe->crop, err))
        && (!does(json, "do_normalize", !recipe->reversed)
            || (read_colours(json, "image_mean", false, recipe->mean, err)
                && read_colours(json, "image_std", true, recipe->deviation, err)));
}

static bool read_timm(const json_t *json, im_recipe *recipe, im_error *err)
{
    static const char *const filters[] = {"nearest", "lanczos", "bilinear", "bicubic"};
    const json_t *shape = json_object_get(json, "input_size");
    const char *mode = im_json_text(json, "crop_mode", "center");
    while (
        recipe->filter < IM_FILTER_COUNT
        && !im_str_equal(filters[recipe->filter], im_json_text(json, "interpolation", "bicubic"))) {
        recipe->filter++;
    }
    recipe->crop_to_even = true;
    recipe->size = recipe->crop = (im_extent){json_integer_value(json_array_get(shape, 2)),
                                              json_integer_value(json_array_get(shape, 1))};
    if (!is_side(recipe->crop.width) || !is_side(recipe->crop.height)) {
        return im_fail(err, "\"input_size\" gives no size; write it as [3, 224, 224]");
    }
    bool centred = im_str_equal(mode, "center") && recipe->crop.width == recipe->crop.height;
    if (recipe->filter == IM_FILTER_COUNT || !(centred || im_str_equal(mode, "squash"))) {
        return im_fail(err, "its \"interpolation\" or \"crop_mode\" is not reproduced; prepare the "
                            "pictures yourself, and give them with --inputs");
    }
    bool ok = widen(json, &recipe->size, err)
           && read_colours(json, "mean", false, recipe->mean, err)
           && read_colours(json, "std", true, recipe->deviation, err);
    recipe->shortest_edge = centred ? recipe->size.width : 0;
    recipe->size = centred ? (im_extent){0} : recipe->size;
    return ok;
}

/* Its older files have the keys at the top. NULL for any other file. */
static const json_t *timm_part(const json_t *json)
{
    const json_t *part = json_object_get(json, "pretrained_cfg");
    part = part ? part : json;
    return json_object_get(part, "input_size") && json_object_get(part, "mean") ? part : NULL;
}

bool im_recipe_is_in(const json_t *json)
{
    return timm_part(json) || json_object_get(json, "image_mean")
        || json_object_get(json, "do_resize") || json_object_get(json, "image_processor_type");
}

bool im_recipe_parse(const json_t *json, im_recipe *recipe, im_error *err)
{
    *recipe = (im_recipe){.scale = 1.0 / 255, .deviation = {1, 1, 1}};
    return timm_part(json) ? read_timm(timm_part(json), recipe, err)
                           : read_processor(json, recipe, err);
}

im_recipe im_recipe_usual(im_extent size)
{
    bool square = size.width == size.height;
    return (im_recipe){.size = square ? (im_extent){0} : size,
                       .shortest_edge = square ? size.width * 8 / 7 : 0,
                       .filter = IM_FILTER_BILINEAR,
                       .crop = square ? size : (im_extent){0},
                       .crop_to_even = true,
                       .scale = 1.0 / 255,
                       .mean = {0.485, 0.456, 0.406},
                       .deviation = {0.229, 0.224, 0.225}};
}

static im_extent scaled_size(const im_recipe *recipe, im_extent own)
{
    double shorter = (double)IM_MIN(own.width, own.height);
    double longer = (double)IM_MAX(own.width, own.height);
    double edge = (double)recipe->shortest_edge;
    if (recipe->longest_edge > 0 && longer / shorter * edge > (double)recipe->longest_edge) {
        edge = (double)recipe->longest_edge * shorter / longer;
    }
    if (!recipe->shortest_edge || nearbyint(edge) == shorter) {
        return recipe->size.width ? recipe->size : own;
    }
    int64_t sides[] = {IM_MAX(llrint(edge), 1), (int64_t)fmax(edge * longer / shorter, 1)};
    return (im_extent){sides[own.width > own.height], sides[own.width <= own.height]};
}

static im_span_of_pixels centre(const im_recipe *recipe, int64_t scaled, int64_t crop)
{
    double half = (double)(scaled - crop) / 2;
    double first = !recipe->crop_to_even ? floor(half) : half < 0 ? ceil(half) : nearbyint(half);
    return crop ? (im_span_of_pixels){scaled, (int64_t)first, crop}
                : (im_span_of_pixels){scaled, 0, scaled};
}

bool im_recipe_fit(const im_recipe *recipe, const im_picture *picture, im_picture *fitted,
                   im_error *err)
{
    im_extent size =
        scaled_size(recipe, (im_extent){(int64_t)picture->width, (int64_t)picture->height});
    return im_picture_resize(picture, centre(recipe, size.width, recipe->crop.width),
                             centre(recipe, size.height, recipe->crop.height), recipe->filter,
                             fitted, err)
        || im_error_context(err, "resized");
}

void im_recipe_describe(const im_recipe *recipe, im_buffer *out)
{
    if (recipe->shortest_edge) {
        im_buffer_printf(out, "resized to a shorter side of %lld",
                         (long long)recipe->shortest_edge);
    } else if (recipe->size.width) {
        im_buffer_printf(out, "resized to %lldx%lld", (long long)recipe->size.width,
                         (long long)recipe->size.height);
    } else {
        im_buffer_puts(out, "not resized");
    }
    if (recipe->crop.width) {
        im_buffer_printf(out, ", cropped to %lldx%lld", (long long)recipe->crop.width,
                         (long long)recipe->crop.height);
    }
}
