#include "quality/kinds.h"

#include "base/str.h"
#include "quality/measures.h"

#include <math.h>

enum {
    /* Where names and values tell nothing, the width of a vector does. */
    MOST_USUAL_CLASSES = 30,
    IMAGENET_CLASSES = 1000,
    WIDEST_EMBEDDING = 8192,
};

static const char *const names[] = {NULL,       "embeddings",  "classes", "scores",
                                    "language", "transcripts", "signal"};

static const char *const embedding_words[] = {"embed", "hidden", "feature", "pool", NULL};
static const char *const class_words[] = {"logit", "prob", "softmax", "score", "class", NULL};
static const char *const signal_words[] = {"audio", "wav", "image", "pixel", "sample", NULL};

const char *im_output_kind_name(im_output_kind kind)
{
    return names[kind];
}

im_output_kind im_output_kind_named(const char *name)
{
    size_t kind = IM_COUNT(names) - 1;
    while (kind && !im_str_equal(names[kind], name)) {
        kind--;
    }
    return (im_output_kind)kind;
}

/* Higher is likelier. Of several embeddings, the model's own pooling is the one in use. */
static int claim(const im_tensor *output, im_output_kind kind)
{
    static const char *const pooled[] = {"sentence_embed", "text_embed", "image_embed", NULL};
    bool text = output->dtype == IM_STRING;
    if (kind == IM_OUTPUT_TRANSCRIPTS || text) {
        return kind == IM_OUTPUT_TRANSCRIPTS && text ? 2 : 1;
    }
    bool for_classes = kind != IM_OUTPUT_EMBEDDINGS && kind != IM_OUTPUT_SIGNAL;
    return im_tensor_holds_ids(output)                                                  ? 1
         : for_classes && im_tensor_is_called(output, class_words)                      ? 5
         : im_tensor_is_called(output, pooled)                                          ? 4
         : kind == IM_OUTPUT_EMBEDDINGS && im_tensor_is_called(output, embedding_words) ? 3
                                                                                        : 2;
}

const im_tensor *im_output_choose(const im_tensors *outputs, im_output_kind kind)
{
    const im_tensor *best = NULL;
    for (const im_tensor *each = outputs->items; each < outputs->items + outputs->count; each++) {
        if (each->kind == IM_VALUE_TENSOR && (!best || claim(each, kind) > claim(best, kind))) {
            best = each;
        }
    }
    return best;
}

/* The caller frees it. */
static float *vector_at(const im_view *view, size_t position)
{
    size_t width = im_view_width(view);
    float *vector = im_alloc(width, sizeof *vector);
    im_view_copy(view, position * width, width, vector);
    return vector;
}

bool im_output_is_distribution(const im_view *view, bool expected)
{
    float *vector = vector_at(view, 0);
    /* The probabilities of several labels have no fixed sum. */
    static const char *const words[] = {"prob", "sigmoid", "score", NULL};
    bool each_is_one = im_tensor_is_called(view->tensor, words);
    double total = 0;
    for (size_t i = 0; i < im_view_width(view); i++) {
        total += vector[i] >= 0 ? vector[i] : NAN;
        each_is_one = each_is_one && vector[i] >= 0 && vector[i] <= 1;
    }
    free(vector);
    double whole = view->tensor->dtype == IM_UINT8 ? 255 : 1;
    size_t bits = im_dtype_bits(view->tensor->dtype);
    return each_is_one
        || fabs(total / whole - 1) < (expected || bits == 8 ? 0.25
                                      : bits == 16          ? 1e-2
                                                            : 1e-4);
}

static bool has_length_one(const im_view *view)
{
    float *vector = vector_at(view, 0);
    double squares = im_dot(vector, vector, im_view_width(view));
    free(vector);
    return fabs(squares - 1) < 1e-3;
}

/* A language model has a logit for every token. A masked one, which has no perplexity, mostly gives
 * back the token that stands at each position, where a causal one gives the next. */
static bool predicts_tokens(const im_view *view)
{
    size_t width = im_view_width(view);
    size_t tokens = 0;
    size_t echoes = 0;
    bool covered = view->ids != NULL;
    for (size_t i = 0; covered && i < (size_t)view->shape.dims[0]; i++) {
        int64_t token = im_view_token(view, i);
        float *vector = vector_at(view, i);
        covered = token < (int64_t)width;
        tokens += token >= 0;
        echoes += (int64_t)im_softmax_of(vector, width).top == token;
        free(vector);
    }
    return covered && 2 * echoes <= tokens;
}

static im_output_kind kind_of_vector(const im_view *view, bool labelled)
{
    size_t width = view->count;
    bool usual =
        width <= MOST_USUAL_CLASSES || width == IMAGENET_CLASSES || width == IMAGENET_CLASSES + 1;
    return labelled || im_output_is_distribution(view, false) ? IM_OUTPUT_CLASSES
         : has_length_one(view)                               ? IM_OUTPUT_EMBEDDINGS
         : usual                                              ? IM_OUTPUT_CLASSES
         : width > WIDEST_EMBEDDING                           ? IM_OUTPUT_SIGNAL
                                                              : IM_OUTPUT_EMBEDDINGS;
}

im_output_kind im_output_kind_of(const im_view *view, bool labelled)
{
    const im_tensor *tensor = view->tensor;
    if (tensor->dtype == IM_STRING || im_tensor_holds_ids(tensor)) {
        return tensor->dtype == IM_STRING ? IM_OUTPUT_TRANSCRIPTS : IM_OUTPUT_CLASSES;
    }
    if (view->shape.rank == 0) {
        return IM_OUTPUT_SCORES;
    }
    if (im_tensor_is_called(tensor, embedding_words)) {
        return IM_OUTPUT_EMBEDDINGS;
    }
    if (view->shape.rank <= 2
        && (im_tensor_is_called(tensor, class_words)
            || (view->by_token && im_view_width(view) > WIDEST_EMBEDDING))) {
        return im_view_width(view) == 1 ? IM_OUTPUT_SIGNAL
             : predicts_tokens(view)    ? IM_OUTPUT_LANGUAGE
                                        : IM_OUTPUT_CLASSES;
    }
    return im_tensor_is_called(tensor, signal_words) ? IM_OUTPUT_SIGNAL
         : view->shape.rank == 1                     ? kind_of_vector(view, labelled)
         : view->by_token                            ? IM_OUTPUT_EMBEDDINGS
                                                     : IM_OUTPUT_SIGNAL;
}
