#include "workload/model/image/feed.h"

#include "base/file.h"
#include "base/str.h"
#include "format/image/picture.h"
#include "workload/model/batches.h"
#include "workload/model/image/port.h"
#include "workload/model/preprocessing.h"

#include <math.h>
#include <string.h>

enum {
    /* Time hardly depends on what a picture shows, and the worker holds all that it is given. */
    MOST_TIMED_PICTURES = 8,
    USUAL_SIDE = 224,
};

static const im_option_set options = {
    "Pictures",
    (const im_option[]){
        {"images", "FILE|DIR", IM_OPTION_TEXT,
         .help = "JPEG, PNG or WebP, resized and normalised as the model's files say"},
        {0},
    },
};

typedef struct {
    const char *root; /* as it was typed */
    char **paths;
    size_t count;
    im_image_port port;
    im_recipe recipe;
    bool assumed; /* nothing gave a recipe */
    im_input_sets timed;
    im_buffer source;
} image_feed;

static bool complete(im_spec *spec, im_error *err)
{
    static const char *const rivals[] = {"inputs", "tokenizer"};
    for (size_t i = 0; im_spec_given(spec, "images") && i < IM_COUNT(rivals); i++) {
        if (im_spec_given(spec, rivals[i])) {
            return im_fail(err, "--images and --%s both give the model's inputs; leave one out",
                           rivals[i]);
        }
    }
    return true;
}

/* Sizes that the user asks for are as good as fixed. */
static void take_sizes(const im_feeding *feeding, im_image_port *port)
{
    const im_signature *signature = feeding->signature;
    const im_port *declared =
        signature ? im_ports_find(signature->inputs, signature->input_count, port->name) : NULL;
    const im_request_part *asked =
        declared
            ? im_request_shape(&feeding->request, signature, (size_t)(declared - signature->inputs))
            : NULL;
    size_t height = (port->batch != 0) + !port->channels_last;
    int64_t *sizes[] = {&port->batch, &port->size.height, &port->size.width};
    const size_t axes[] = {0, height, height + 1};
    for (size_t i = 0; declared && i < IM_COUNT(sizes); i++) {
        const char *symbol = declared->symbols[axes[i]];
        if (*sizes[i] < 0 && asked && axes[i] < asked->shape.rank) {
            *sizes[i] = asked->shape.dims[axes[i]];
        } else if (*sizes[i] < 0 && symbol) {
            *sizes[i] = im_json_int(feeding->request.dims, symbol, -1);
        }
    }
}

static bool find_recipe(const im_feeding *feeding, image_feed *feed, im_error *err)
{
    im_extent size = feed->port.size;
    im_preprocessing found = {0};
    bool ok = im_preprocessing_find(feeding, im_recipe_is_in, &found, err);
    feed->assumed = !found.path;
    if (feed->assumed) {
        feed->recipe = im_recipe_usual((im_extent){size.width > 0 ? size.width : USUAL_SIDE,
                                                   size.height > 0 ? size.height : USUAL_SIDE});
    } else if (ok && !im_recipe_is_in(found.settings)) {
        ok = im_fail(err,
                     "%s says nothing of pictures; give --metadata a preprocessor_config.json, "
                     "or timm's config.json",
                     found.path);
    } else if (ok) {
        ok = im_recipe_parse(found.settings, &feed->recipe, err)
          || im_error_context(err, "%s", found.path);
    }
    im_preprocessing_free(&found);
    return ok;
}

static bool check_size(const image_feed *feed, const im_picture *picture, im_error *err)
{
    im_extent size = feed->port.size;
    return ((size.width < 0 || (size_t)size.width == picture->width)
            && (size.height < 0 || (size_t)size.height == picture->height))
        || im_fail(err,
                   "the model's configuration makes it %zux%zu, which is not the size of \"%s\"; "
                   "give --metadata a preprocessor_config.json with that size",
                   picture->width, picture->height, feed->port.name);
}

/* The first picture of a batch settles the tensor's shape. */
static bool add_picture(const im_feeding *feeding, const im_picture *picture, size_t row,
                        im_tensor *tensor, im_error *err)
{
    const image_feed *feed = feeding->state;
    size_t rows = feeding->rows.per_call;
    im_shape shape = im_image_port_shape(&feed->port, rows, picture);
    double bytes = (double)rows * (double)(picture->width * picture->height * feed->port.channels)
                 * (double)im_dtype_bits(feed->port.dtype) / 8;
    bool ok = row ? im_shape_equal(&shape, &tensor->shape)
                        || im_fail(err, "resized, it differs in size from the others of its batch; "
                                        "use --batch-size 1")
                  : check_size(feed, picture, err) && im_batches_check_room(feeding, bytes, err)
                        && im_tensor_create(tensor, feed->port.name, feed->port.dtype, &shape, err);
    if (ok) {
        im_image_port_fill(&feed->port, &feed->recipe, picture, row, tensor);
    }
    return ok;
}

static bool make_rows(im_feeding *feeding, const size_t *rows, im_tensors *tensors, im_error *err)
{
    const image_feed *feed = feeding->state;
    im_tensor *tensor = IM_PUSH(tensors->items, tensors->count);
    bool ok = true;
    for (size_t i = 0; ok && i < feeding->rows.per_call; i++) {
        const char *path = feed->paths[rows[i]];
        im_picture picture = {0};
        im_picture fitted = {0};
        ok = im_picture_load(path, &picture, err)
          && ((im_recipe_fit(&feed->recipe, &picture, &fitted, err)
               && add_picture(feeding, &fitted, i, tensor, err))
              || im_error_context(err, "%s", path));
        im_picture_free(&picture);
        im_picture_free(&fitted);
    }
    return ok;
}

static char *name_row(const im_feeding *feeding, size_t row)
{
    const image_feed *feed = feeding->state;
    const char *within = feed->paths[row] + strlen(feed->root);
    return im_str_copy(*within ? within + strspn(within, "/") : im_path_name(feed->root));
}

/* Data sets often keep each class in a folder of its own. */
static bool read_field(const im_feeding *feeding, const char *field, json_t *values, im_error *err)
{
    const image_feed *feed = feeding->state;
    if (!im_str_equal(field, "folder")) {
        return im_fail(err, "there is no such file; name one that has each picture's label, or say "
                            "`folder` if its folder is named for its class");
    }
    for (size_t row = 0; row < feed->count; row++) {
        char *folder = im_path_folder(feed->paths[row]);
        json_array_append_new(values, im_json_from_text(im_path_name(folder)));
        free(folder);
    }
    return true;
}

static size_t timed_pictures(const im_feeding *feeding, const image_feed *feed)
{
    return IM_MIN(feed->timed.count * feeding->rows.per_call, feed->count);
}

static void name_source(const im_feeding *feeding, image_feed *feed)
{
    if (feed->count > 1) {
        im_buffer_printf(&feed->source, "%zu pictures (", feed->count);
    } else {
        im_buffer_printf(&feed->source, "%s (", im_path_name(feed->paths[0]));
    }
    if (timed_pictures(feeding, feed) < feed->count) {
        im_buffer_printf(&feed->source, "%zu timed, ", timed_pictures(feeding, feed));
    }
    im_recipe_describe(&feed->recipe, &feed->source);
    im_buffer_putc(&feed->source, ')');
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    const char *root = im_json_text(feeding->spec->values, "images", NULL);
    if (!root) {
        return true;
    }
    image_feed *feed = feeding->state = im_alloc(1, sizeof *feed);
    feeding->feed = &im_image_feed;
    feed->root = root;
    if (!im_picture_list(root, &feed->paths, &feed->count, err)
        || !im_image_port_find(feeding->signature, &feed->port, err)) {
        return false;
    }
    take_sizes(feeding, &feed->port);
    int64_t batch = feed->port.batch < 0 ? feeding->request.batch_size : feed->port.batch;
    feeding->rows = (im_feed_rows){feed->count, (size_t)IM_MAX(batch, 1), NULL};
    size_t calls =
        im_batches_to_time(feeding, IM_MAX(MOST_TIMED_PICTURES / feeding->rows.per_call, 1));
    bool ok = find_recipe(feeding, feed, err)
           && im_batches_supply(feeding, NULL, calls, &feed->timed, err);
    name_source(feeding, feed);
    feeding->request.supplied_source = im_buffer_text(&feed->source);
    return ok;
}

/* Within the rounding of bfloat16. */
static bool are_alike(const im_tensor *ours, const im_tensor *theirs)
{
    bool alike = im_shape_equal(&ours->shape, &theirs->shape);
    for (size_t i = 0, count = im_shape_count(&ours->shape); alike && i < count; i++) {
        double value = im_dtype_get(ours->dtype, ours->data, i);
        alike = fabs(value - im_dtype_get(theirs->dtype, theirs->data, i)) <= fabs(value) / 128;
    }
    return alike;
}

/* Each model gets its pictures as it wants them, even where its axes would take another's. */
static bool can_borrow(const im_feeding *borrower, const im_feeding *lender)
{
    const im_input_sets *own = &((const image_feed *)borrower->state)->timed;
    const im_input_sets *other = &((const image_feed *)lender->state)->timed;
    bool alike = own->count == other->count;
    for (size_t i = 0; alike && i < own->count; i++) {
        alike = are_alike(own->sets[i].items, other->sets[i].items);
    }
    return alike;
}

static void conclude(const im_feeding *feeding, im_case *record)
{
    const image_feed *feed = feeding->state;
    json_object_set_new(record->details, "images",
                        json_pack("{sI sI}", "count", (json_int_t)feed->count, "timed",
                                  (json_int_t)timed_pictures(feeding, feed)));
    if (feed->assumed) {
        im_case_warn(
            record, "preprocessing_assumed",
            "no preprocessor_config.json or timm's config.json lies beside the model, so "
            "pictures were prepared as for ImageNet; if it was trained otherwise, name one "
            "with --metadata");
    } else if (feed->recipe.unchecked) {
        im_case_warn(record, "preprocessing_assumed",
                     "its image processor is not one that is reproduced, so only the size, crop, "
                     "mean and deviation were applied; check the tensors with --save-inputs");
    }
}

static void release(im_feeding *feeding)
{
    image_feed *feed = feeding->state;
    while (feed->count) {
        free(feed->paths[--feed->count]);
    }
    free(feed->paths);
    im_input_sets_free(&feed->timed);
    im_buffer_free(&feed->source);
    free(feed);
}

const im_feed im_image_feed = {
    .options = &options,
    .complete = complete,
    .adopt = adopt,
    .can_borrow = can_borrow,
    .conclude = conclude,
    .release = release,
    .make_rows = make_rows,
    .name_row = name_row,
    .read_field = read_field,
};
