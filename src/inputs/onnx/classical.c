#include "inputs/onnx/classical.h"

#include <math.h>

static double count_of(const im_flow *flow, const char *attribute)
{
    return im_onnx_totals_of(flow->node, attribute).count;
}

static void take_features(im_flow *flow, double count)
{
    if (count >= 1) {
        im_flow_equate(flow, im_flow_dim(flow, 0, -1), im_size_of(count));
    }
}

/* A list of one number stands for every feature. */
static void map_features(im_flow *flow)
{
    double count =
        fmax(fmax(count_of(flow, "scale"), count_of(flow, "offset")),
             count_of(flow, "imputed_value_floats") + count_of(flow, "imputed_value_int64s"));
    take_features(flow, count > 1 ? count : 0);
    im_flow_copy_dims(flow, 0);
}

/* There is a row of coefficients for each class or target. */
static void linear(im_flow *flow)
{
    double rows =
        fmax(count_of(flow, "intercepts"), (double)im_onnx_integer(flow->node, "targets", 0, 1));
    take_features(flow, count_of(flow, "coefficients") / fmax(rows, 1));
}

/* One that has no support vectors is linear. */
static void support_vectors(im_flow *flow)
{
    const im_onnx_node *node = flow->node;
    double vectors = im_onnx_totals_of(node, "vectors_per_class").sum
                   + (double)im_onnx_integer(node, "n_supports", 0, 0);
    take_features(flow, vectors > 0 ? count_of(flow, "support_vectors") / vectors
                                    : count_of(flow, "coefficients")
                                          / fmax(count_of(flow, "classlabels_ints"), 1));
}

static void trees(im_flow *flow)
{
    int64_t count =
        im_size_of(im_onnx_totals_of(flow->node, "nodes_featureids").greatest + 1).offset;
    im_flow_reach(flow, im_flow_dim(flow, 0, -1), count, count);
}

static void extract(im_flow *flow)
{
    const im_fact *places = im_flow_input(flow, 1);
    if (im_flow_input(flow, 0)->rank >= 2 && im_flow_copy_dims(flow, 0)) {
        im_flow_pick(flow, flow->rank - 1);
        flow->dims[flow->rank - 1] =
            places->items ? im_size_of((double)places->item_count) : (im_size){0};
    }
}

static void vectorise(im_flow *flow)
{
    for (size_t i = 0; i < flow->node->input_count; i++) {
        int64_t width = im_onnx_integer(flow->node, "inputdimensions", i, 0);
        im_flow_reach(flow, im_flow_dim(flow, i, 1), width, width);
    }
}

const im_flow_rule im_flow_classical[] = {
    {"Scaler Imputer Normalizer Binarizer LabelEncoder CategoryMapper", map_features},
    {"LinearClassifier LinearRegressor", linear},
    {"SVMClassifier SVMRegressor", support_vectors},
    {"TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor", trees},
    {"ArrayFeatureExtractor", extract},
    {"FeatureVectorizer", vectorise},
    {0},
};
