#include "result/metric.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

static im_label percent(double share)
{
    im_label label = im_units_number(100 * share);
    strncat(label.text, isfinite(share) ? "%" : "", sizeof label.text - strlen(label.text) - 1);
    return label;
}

const im_unit im_unit_ms = {"ms", IM_OPTION_DURATION, 1e6, im_units_time};
const im_unit im_unit_mb = {"MB", IM_OPTION_BYTES, 0x1p20, im_units_bytes};
const im_unit im_unit_share = {"share", IM_OPTION_NUMBER, 1, percent};
const im_unit im_unit_number = {"", IM_OPTION_NUMBER, 1, im_units_number};
const im_unit im_unit_per_second = {"1/s", IM_OPTION_NUMBER, 1, im_units_count};
const im_unit im_unit_mb_per_second = {"MB/s", IM_OPTION_NUMBER, 1, im_units_number};
const im_unit im_unit_gb_per_second = {"GB/s", IM_OPTION_NUMBER, 1, im_units_number};

#define STATISTIC(statistic, key, heading, unit, words)                                            \
    [statistic] = {key,          heading,   unit,  IM_LOWER_IS_BETTER,                             \
                   IM_STATISTIC, statistic, words, NULL,                                           \
                   NULL,         NULL,      false, NULL,                                           \
                   false}

const im_metric im_statistics[IM_STATISTIC_COUNT] = {
    STATISTIC(IM_P50, "p50", "p50", &im_unit_ms, NULL),
    STATISTIC(IM_P90, "p90", "p90", &im_unit_ms, NULL),
    STATISTIC(IM_P95, "p95", "p95", &im_unit_ms, NULL),
    STATISTIC(IM_P99, "p99", "p99", &im_unit_ms, NULL),
    STATISTIC(IM_MEAN, "mean", "mean", &im_unit_ms, "the mean"),
    STATISTIC(IM_MAX_CALL, "max", "max", &im_unit_ms, "the slowest call"),
    STATISTIC(IM_LOAD, "load", "load", &im_unit_ms, "the load time"),
    STATISTIC(IM_FIRST_CALL, "first", "first call", &im_unit_ms, "the first call"),
    STATISTIC(IM_PEAK, "peak", "peak", &im_unit_mb, "peak memory"),
};

const im_metric im_examples_per_second = {.key = "examples_per_second",
                                          .heading = "per s",
                                          .unit = &im_unit_per_second,
                                          .better = IM_HIGHER_IS_BETTER,
                                          .form = IM_RATE,
                                          .statistic = IM_MEAN,
                                          .alias = "examples_per_second"};

const im_metric *im_metric_at(const im_metric *const *declared, size_t index)
{
    return index < IM_STATISTIC_COUNT  ? &im_statistics[index]
         : index == IM_STATISTIC_COUNT ? &im_examples_per_second
         : declared                    ? declared[index - IM_STATISTIC_COUNT - 1]
                                       : NULL;
}

im_metric *im_metric_foreign(const char *key, const char *unit)
{
    static const im_unit *const known[] = {&im_unit_ms, &im_unit_mb, &im_unit_share,
                                           &im_unit_per_second};
    size_t key_size = strlen(key) + 1;
    size_t unit_size = strlen(unit) + 1;
    struct {
        im_metric metric;
        im_unit unit;
        char names[];
    } *block = im_alloc(1, sizeof *block + key_size + unit_size);
    block->unit = im_unit_number;
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        block->unit = im_str_equal(known[i]->name, unit) ? *known[i] : block->unit;
    }
    memcpy(block->names, key, key_size);
    block->unit.name = memcpy(block->names + key_size, unit, unit_size);
    block->metric = (im_metric){.key = block->names, .heading = block->names, .unit = &block->unit};
    return &block->metric;
}

im_label im_metric_label(const im_metric *metric, double value)
{
    return metric->unit->format(value * metric->unit->size);
}

const char *im_metric_words(const im_metric *metric)
{
    return metric->words ? metric->words : metric->key;
}

double im_statistic_share(im_statistic statistic)
{
    static const double shares[IM_STATISTIC_COUNT] = {
        [IM_P50] = 0.5, [IM_P90] = 0.9, [IM_P95] = 0.95, [IM_P99] = 0.99};
    return shares[statistic];
}
