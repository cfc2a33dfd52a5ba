#include "workload/model/feeding.h"

#include "inputs/explain.h"
#include "workload/model/image/feed.h"
#include "workload/model/sharing.h"
#include "workload/model/speech/speech.h"
#include "workload/model/speech/waveform.h"
#include "workload/model/text/feed.h"

const im_option_set im_input_options = {
    "Inputs",
    (const im_option[]){
        {"batch-size", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "examples in one call; a list, as in 1,2,4 or 1-64x2, makes a curve", .fallback = "1",
         .least = 1},
        {"dim", "NAME=LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "the size of a named dimension; a list makes a curve", .separator = '='},
        {"shape", "NAME:SHAPE", IM_OPTION_SHAPE, IM_OPTION_REPEATS | IM_OPTION_SWEEPS,
         "an input's shape, as in image:1x3x224x224; several for one input make a curve",
         .separator = ':'},
        {"input", "NAME=FILE|VALUE|LOW..HIGH", IM_OPTION_TEXT, IM_OPTION_REPEATS,
         .help = "an input's data: a .npy or .pb file, a constant, or a range to draw from"},
        {"inputs", "NPZ|DIR", IM_OPTION_TEXT, IM_OPTION_REPEATS,
         .help = "a whole set of inputs; several sets are used in turn"},
        {0},
    },
};

static const im_feed *const feeds[] = {&im_text_feed, &im_image_feed, &im_waveform_feed,
                                       &im_speech_feed, NULL};

const im_feed *im_feed_at(size_t index)
{
    return feeds[index];
}

/* A model's own example is known to run, so it is used unless other sizes or sets were asked for.
 */
static void offer_examples(im_feeding *feeding)
{
    im_input_request *request = &feeding->request;
    bool asked = feeding->feed || request->supplied_count || request->sets || request->batch_size
              || json_object_size(request->dims);
    for (size_t i = 0; i < request->part_count; i++) {
        asked = asked || request->parts[i].kind == IM_PART_SHAPE;
    }
    if (feeding->model->answer.examples.count && !asked) {
        request->supplied = &feeding->model->answer.examples;
        request->supplied_count = 1;
        request->supplied_source = "stored example";
    }
}

bool im_feeding_settle(im_feeding *feeding, im_error *err)
{
    static const im_signature undeclared = {0};
    const im_model_file *file = &feeding->model->file;
    im_input_request *request = &feeding->request;
    offer_examples(feeding);
    bool hinted =
        file->format && file->format->hint && !request->sets && request->supplied_count < 2;
    return (!hinted || file->format->hint(file, request, err))
        && im_inputs_choose(feeding->signature ? feeding->signature : &undeclared, file, request,
                            &feeding->choice, err);
}

bool im_feeding_choose(im_feeding *feeding, const im_limits *limits, bool shared, im_error *err)
{
    const im_spec *spec = feeding->spec;
    const json_t *typed = json_object_get(spec->values, "input");
    feeding->signature = feeding->model->signature;
    feeding->request = (im_input_request){
        .dims = json_deep_copy(json_object_get(feeding->point, "dim")),
        .swept = json_object_get(spec->values, "dim"),
        .sets = json_object_get(spec->values, "inputs"),
        .batch_size =
            im_spec_given(spec, "batch_size") ? im_json_int(feeding->point, "batch_size", 0) : 0,
        .seed = (uint64_t)im_json_int(spec->values, "seed", 0),
        .max_bytes = limits->max_bytes,
        .shared = shared,
    };
    im_request_add_shapes(&feeding->request, json_object_get(feeding->point, "shape"));
    for (size_t i = 0; i < json_array_size(typed); i++) {
        im_request_add_typed(&feeding->request, feeding->signature,
                             json_string_value(json_array_get(typed, i)));
    }
    bool ok = !feeding->feed || feeding->feed->adopt(feeding, err);
    for (size_t i = 0; ok && !feeding->feed && feeds[i]; i++) {
        ok = !feeds[i]->adopt || feeds[i]->adopt(feeding, err);
    }
    return (ok && im_feeding_settle(feeding, err) && im_inputs_check_batch(feeding->choice, err))
        || im_error_context(err, "%s", feeding->model->name);
}

static void drop_inputs(im_feeding *feeding)
{
    im_input_sets_free(&feeding->sets);
    json_decref(feeding->description);
    feeding->description = NULL;
}

bool im_feeding_make(im_feeding *feeding, im_error *err)
{
    drop_inputs(feeding);
    bool ok = true;
    for (size_t set = 0; ok && set < im_inputs_set_count(feeding->choice); set++) {
        ok = im_inputs_make(feeding->choice, set, IM_PUSH(feeding->sets.sets, feeding->sets.count),
                            err);
    }
    feeding->description = im_inputs_describe(feeding->choice);
    if (feeding->feed && feeding->feed->describe) {
        feeding->feed->describe(feeding);
    }
    return ok;
}

/* Inputs are made for the model that says most about them, and lent to the others: a static export
 * lends its sizes to a dynamic one, and a graph or a stored example its values to a model that has
 * neither. */
static size_t authority(const im_feeding *feeding)
{
    const im_signature *signature = feeding->signature;
    size_t fixed = 0;
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        for (size_t axis = 0; axis < signature->inputs[i].shape.rank; axis++) {
            fixed += signature->inputs[i].shape.dims[axis] >= 0;
        }
    }
    bool stored = feeding->request.supplied == &feeding->model->answer.examples;
    return (im_model_has_graph(feeding->model) || stored ? 1U << 20 : 0)
         + (signature ? 1 + 2 * fixed : 0) + stored;
}

/* Before all that comes the model whose names the user's flags spoke of. */
static bool outranks(const im_feeding *feeding, const im_feeding *other)
{
    size_t unused[] = {im_inputs_unused_count(feeding->choice),
                       im_inputs_unused_count(other->choice)};
    bool comparable = im_model_has_graph(feeding->model) && im_model_has_graph(other->model);
    return comparable && unused[0] != unused[1] ? unused[0] < unused[1]
                                                : authority(feeding) > authority(other);
}

static im_feeding *next_to_make(im_feeding *feedings, size_t count)
{
    im_feeding *best = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!feedings[i].input_source && (!best || outranks(&feedings[i], best))) {
            best = &feedings[i];
        }
    }
    return best;
}

bool im_feedings_make(im_feeding *feedings, size_t count, im_error *err)
{
    bool ok = true;
    for (im_feeding *maker = next_to_make(feedings, count); ok && maker;
         maker = next_to_make(feedings, count)) {
        ok = im_feeding_make(maker, err);
        maker->input_source = (size_t)(maker - feedings) + 1;
        for (size_t i = 0; ok && i < count; i++) {
            if (!feedings[i].input_source && im_sharing_fits(maker, &feedings[i])) {
                ok = im_sharing_lend(maker, &feedings[i], err);
            }
        }
    }
    return ok;
}

void im_feeding_free(im_feeding *feeding)
{
    if (feeding->feed && feeding->feed->release) {
        feeding->feed->release(feeding);
    }
    drop_inputs(feeding);
    im_inputs_free(feeding->choice);
    im_request_free(&feeding->request);
    *feeding = (im_feeding){0};
}
