/* What a figure is a figure of: its name, its unit, which way is better, and how it comes about. */
#pragma once

#include "base/memory.h"
#include "base/units.h"
#include "spec/option.h"

typedef struct {
    const char *name;     /* in the result file */
    im_option_type typed; /* how a bound on it is written */
    double size;          /* of one, in what `typed` parses to and `format` takes */
    im_label (*format)(double value);
} im_unit;

/* A megabyte is 2^20 bytes, and a gigabyte a second 10^9. A share is a fraction. */
extern const im_unit im_unit_ms, im_unit_mb, im_unit_share, im_unit_number;
extern const im_unit im_unit_per_second, im_unit_mb_per_second, im_unit_gb_per_second;

typedef enum {
    IM_NEITHER_IS_BETTER,
    IM_LOWER_IS_BETTER,
    IM_HIGHER_IS_BETTER,
} im_better;

/* What every case's samples give. */
typedef enum {
    IM_P50,
    IM_P90,
    IM_P95,
    IM_P99,
    IM_MEAN,
    IM_MAX_CALL,
    IM_LOAD,
    IM_FIRST_CALL,
    IM_PEAK,
    IM_STATISTIC_COUNT,
} im_statistic;

/* All but IM_GIVEN take their interval and their comparisons from the metric's statistic. */
typedef enum {
    IM_GIVEN,     /* the workload states it */
    IM_STATISTIC, /* the statistic itself */
    IM_RATE,      /* the amount of work in a call, over the statistic in seconds */
    IM_COST,      /* the statistic in seconds, over that amount */
} im_form;

/* The phases of an episode: its first step, and the others. */
#define IM_PREFILL "prefill"
#define IM_DECODE "decode"

struct im_case;

typedef struct {
    const char *key;     /* in files, and in --limit */
    const char *heading; /* of a column; it names the unit unless im_metric_label does */
    const im_unit *unit;
    im_better better;
    im_form form;
    im_statistic statistic;
    const char *words; /* for a sentence; NULL if the key will do */
    const char *alias; /* a key of the case in the result file that has the value too; or NULL */
    /* For one that only some cases are meant to have, so that a gate passes over the rest; or NULL.
     */
    bool (*applies)(const struct im_case *record);
    /* The key of a figure that holds its paired difference from the reference's; or NULL. */
    const char *difference;
    bool is_signed;    /* it may be below 0, and so may a bound on it */
    const char *phase; /* of an episode, whose statistic it follows; NULL for the whole call's */
    bool leads;        /* a case that has it is compared by it, and not by its times */
} im_metric;

/* Any workload has these without declaring them. */
extern const im_metric im_statistics[IM_STATISTIC_COUNT];
extern const im_metric im_examples_per_second;

/* Those above, and then `declared`, which ends with NULL or is NULL. NULL past the last. */
const im_metric *im_metric_at(const im_metric *const *declared, size_t index);

/* A metric that only a file tells of. One free() releases it. */
im_metric *im_metric_foreign(const char *key, const char *unit) IM_NEVER_NULL;

/* "12.3 ms", "1.20k", "45.0%"; "-" for NaN. */
im_label im_metric_label(const im_metric *metric, double value);
const char *im_metric_words(const im_metric *metric);
/* The share of the samples that lie below a percentile; 0 for any other statistic. */
double im_statistic_share(im_statistic statistic);
