#include "quality/metrics.h"

#include <math.h>
#include <stdio.h>

/* Enough decimals for two digits of the gap to 1, so that only 1 reads as perfect. */
static int decimals_near_one(double value)
{
    double gap = 1 - value;
    return gap > 0 ? (int)fmin(fmax(1 - floor(log10(gap)), 3), 7) : 3;
}

static im_label format_closeness(double value)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%.*f", decimals_near_one(value), value);
    return label;
}

static im_label format_share(double share)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%.*f%%", decimals_near_one(share) - 2, 100 * share);
    return label;
}

static im_label format_change_of_share(double change)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%+.2f%%", 100 * change);
    return label;
}

static im_label format_change(double change)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%+.3g", change);
    return label;
}

static im_label format_decibels(double value)
{
    im_label label;
    snprintf(label.text, sizeof label.text, "%.1f dB", value);
    return label;
}

static const im_unit closeness = {"", IM_OPTION_NUMBER, 1, format_closeness};
static const im_unit share = {"share", IM_OPTION_NUMBER, 1, format_share};
static const im_unit change_of_share = {"share", IM_OPTION_NUMBER, 1, format_change_of_share};
static const im_unit change = {"", IM_OPTION_NUMBER, 1, format_change};
static const im_unit decibels = {"dB", IM_OPTION_NUMBER, 1, format_decibels};

bool im_is_quality_reference(const im_case *record)
{
    return im_json_flag(json_object_get(record->details, "quality"), "reference");
}

/* A case whose quality was not measured is held to these too, so that no gate passes it over. */
static bool is_variant(const im_case *record)
{
    return !im_is_quality_reference(record);
}

const im_metric im_quality_metrics[IM_MEASURE_COUNT] = {
    [IM_ACCURACY] = {"accuracy", "accuracy", &share, IM_HIGHER_IS_BETTER,
                     .difference = "accuracy_difference"},
    [IM_ACCURACY_DIFFERENCE] = {"accuracy_difference", "accuracy change", &change_of_share,
                                IM_HIGHER_IS_BETTER, .words = "the change in accuracy",
                                .applies = is_variant, .is_signed = true},
    [IM_NEIGHBOUR_AGREEMENT] = {"neighbour_agreement", "same neighbour", &share,
                                IM_HIGHER_IS_BETTER, .words = "neighbour agreement",
                                .applies = is_variant},
    [IM_WORD_ERROR_RATE] = {"word_error_rate", "word errors", &im_unit_share, IM_LOWER_IS_BETTER,
                            .words = "the word error rate", .applies = is_variant},
    [IM_TOP1_AGREEMENT] = {"top1_agreement", "same top-1", &share, IM_HIGHER_IS_BETTER,
                           .words = "top-1 agreement", .applies = is_variant},
    [IM_KL_DIVERGENCE] = {"kl_divergence", "KL divergence", &im_unit_number, IM_LOWER_IS_BETTER,
                          .words = "KL divergence", .applies = is_variant},
    [IM_RANK_CORRELATION] = {"rank_correlation", "rank correlation", &closeness,
                             IM_HIGHER_IS_BETTER, .words = "rank correlation",
                             .applies = is_variant, .is_signed = true},
    [IM_COSINE_MEAN] = {"cosine_mean", "mean cosine", &closeness, IM_HIGHER_IS_BETTER,
                        .words = "the mean cosine", .applies = is_variant, .is_signed = true},
    [IM_COSINE_WORST] = {"cosine_worst", "worst cosine", &closeness, IM_HIGHER_IS_BETTER,
                         .words = "the worst cosine", .applies = is_variant, .is_signed = true},
    [IM_SNR] = {"snr_db", "signal to noise", &decibels, IM_HIGHER_IS_BETTER,
                .words = "the signal-to-noise ratio", .applies = is_variant, .is_signed = true},
    [IM_PERPLEXITY] = {"perplexity", "perplexity", &im_unit_number, IM_LOWER_IS_BETTER,
                       .difference = "perplexity_difference"},
    [IM_PERPLEXITY_DIFFERENCE] = {"perplexity_difference", "perplexity change", &change,
                                  IM_LOWER_IS_BETTER, .words = "the change in perplexity",
                                  .applies = is_variant, .is_signed = true},
};

bool im_is_quality_metric(const im_metric *metric)
{
    bool found = false;
    for (size_t i = 0; i < IM_MEASURE_COUNT; i++) {
        found |= metric == &im_quality_metrics[i];
    }
    return found;
}
