/* What a run found: raw samples, and the figures that analysis derives from them. */
#pragma once

#include "result/axes.h"
#include "result/metric.h"
#include "stats/ratio.h"

#include <stddef.h>

typedef enum {
    IM_STATUS_OK,
    IM_STATUS_FAILED,
    IM_STATUS_WRONG,
    IM_STATUS_CRASHED,
    IM_STATUS_TIMEOUT,
    IM_STATUS_SKIPPED,
} im_status;

/* One process's timings of the whole call, or of one stage of it. */
typedef struct {
    double import_ns;
    double load_ns;
    double first_call_ns;
    double *samples_ns; /* time per call, in order; append with IM_PUSH */
    size_t sample_count;
} im_series;

/* Consecutive samples. Slices of one repeat and round ran side by side. */
typedef struct {
    size_t round;
    size_t sample_count;
    /* How long its threads together waited for a core, over its own time, where that could not be
     * put down to single samples. */
    double crowding;
} im_slice;

/* The part of a sample that is known to have been spent waiting for a core. */
typedef struct {
    size_t sample;
    double ns;
} im_wait;

/* The life of one worker. */
typedef struct {
    im_series whole;
    im_series *stages; /* one for each of the case's */
    im_slice *slices;
    size_t slice_count;
    im_wait *waits; /* in order of sample */
    size_t wait_count;
    double *late_ns; /* with a pace, how long after it was due each sample began; it is not saved */
    size_t late_count;
    double *yardstick_ns; /* taken after each slice; see host/yardstick.h */
    size_t yardstick_count;
    double cpu_ns; /* over all its samples */
    uint64_t peak_bytes;
    size_t warmup_calls;
    bool unsettled;
    bool denormals; /* the calling thread met subnormal numbers */
} im_repeat;

/* Derived. Figures are NaN where nothing was measured; load times are medians over repeats. */
typedef struct {
    size_t sample_count;
    double import_ns, load_ns, first_call_ns;
    double mean_ns, min_ns, p25_ns, p50_ns, p75_ns, p90_ns, p95_ns, p99_ns, max_ns;
} im_summary;

/* Derived. How much less each of these would be without the known waits. */
typedef struct {
    double mean_ns, p50_ns, p90_ns, p95_ns, p99_ns;
    double crowding; /* see im_slice */
} im_waiting_summary;

typedef struct {
    char *name;
    json_t *details;
    im_summary summary;
} im_stage;

/* Against the group's reference, when both got the same inputs. */
typedef struct {
    bool compared; /* false too if the sets held no finite number and no string */
    bool agree;
    double max_abs; /* NaN, like the cosine, when they cannot be compared element by element */
    double cosine;
    size_t sets, elements; /* how much was compared; 0 in a file that does not say */
} im_agreement;

/* Derived. */
typedef struct {
    bool made;
    im_ratio estimate; /* the case's time, or figure, over the reference's */
    im_verdict verdict;
    size_t repeat_count;
} im_comparison;

/* In its metric's unit. The bounds are those of a 95% interval, or NaN where there is none. */
typedef struct {
    const im_metric *metric;
    double value, low, high;
    im_comparison change; /* against the figure of the group's reference */
    im_metric *foreign;   /* the metric, if only a file tells of it; the figure owns it */
} im_figure;

typedef struct im_case {
    char *name;    /* for people; unique in the result */
    char *id;      /* the same in every run of this case, whatever it is called; unique in a run */
    char *subject; /* the name without the values of its own and its group's axes */
    im_axes axes;  /* the settings that set it apart within its group */
    char *kind;
    json_t *params;
    /* The keys of the case in the result file that have no field here: "artifact", "runtime",
     * "inputs" and a workload's own. They are for showing. */
    json_t *details;
    im_status status;
    char *error;
    json_t *warnings; /* [{"code", "message"}] */
    size_t calls_per_sample;
    size_t input_set_count;
    im_stage *stages; /* none when a call has only one */
    size_t stage_count;
    im_repeat *repeats;
    size_t repeat_count;
    /* Where a call is an episode, its steps of each kind. A phase has a name and repeats, what is
     * derived from them, and its case's params and details. */
    struct im_case *phases;
    size_t phase_count;
    im_agreement outputs;
    double other_load; /* other programs' share of the cores meanwhile; NaN if unknown */

    /* Derived. */
    im_summary summary;
    im_waiting_summary waiting;
    double cpu_ns_per_call;
    double peak_bytes;
    im_comparison comparison; /* the change of its group's statistic: see im_group_statistic */
    im_figure *figures;       /* the statistics that were measured, then its workload's own */
    size_t figure_count;
} im_case;

/* How a group's cases stand to one another. */
typedef enum {
    IM_RIVALS, /* each is compared with the reference */
    IM_PARTS,  /* of one job: timed side by side, but not compared */
    IM_SEARCH, /* rivals that were only tried, in order to choose among them */
    IM_APART,  /* an old case and a new one, measured at different times */
} im_relation;

/* Cases that do the same work and were measured side by side. */
typedef struct {
    char *label;  /* what sets it apart from the other groups; may be empty */
    im_axes axes; /* the same, as values */
    im_relation relation;
    bool same_hardware; /* for IM_APART */
    bool by_median;     /* its run compared medians even over several input sets */
    bool unpooled;      /* its run took the mean of each repeat's median round */
    size_t source;      /* see result/sources.h */
    im_case *cases;
    size_t case_count;
    json_t *details;
    double threshold;
    double precision;
    double level; /* of the t interval; see docs/method.md for why it may exceed 0.95 */
    double interval_ns;
    char *stopped_by; /* "precision", "gate", "budget", "counts", "interrupt" or "failure" */
    double elapsed_ns;
} im_group;

typedef struct {
    json_t *system;
    json_t *command; /* the words after the program's name */
    json_t *details; /* further top-level keys */
    bool interrupted;
    im_group **groups;
    size_t group_count;
} im_result;

const char *im_status_name(im_status status);
const char *im_relation_name(im_relation relation);
/* Whether at least one sample is expected beyond this percentile; `share` is from 0 to 1. */
bool im_summary_supports(const im_summary *summary, double share);

im_group *im_group_create(const char *label);
/* The pointer holds until the next case is added. `params` is copied. */
im_case *im_group_add_case(im_group *group, const char *name, const char *kind,
                           const json_t *params);
/* The first case that is ok, or NULL. */
const im_case *im_group_reference(const im_group *group);
/* What its verdicts are about: p50, or with several input sets the mean, which is as the time of a
 * pass over them. */
im_statistic im_group_statistic(const im_group *group);
/* The figure that the case's verdict is about: one that leads, else that statistic. May be NULL. */
const im_figure *im_case_leading(const im_case *record, const im_group *group);
void im_group_free(im_group *group);

/* For a case whose name holds the values of axes: `subject` is the name without them, and `axes`
 * an object with its own, or NULL. `target` is what was measured, whatever the user calls it. The
 * group must have its axes. */
void im_case_identify(im_case *record, const im_group *group, const char *subject,
                      const char *target, const json_t *axes);
/* Of its own or its group's; NULL if neither has it. */
const im_coordinate *im_case_axis(const im_case *record, const im_group *group, const char *key);
/* NULL, and NaN, for a figure that the case does not have. */
const im_figure *im_case_figure(const im_case *record, const char *key);
double im_case_value(const im_case *record, const char *key);
void im_case_clear_figures(im_case *record);

/* The samples of all repeats in order of time, of one stage or of the whole call. The caller frees
 * them. */
#define IM_WHOLE_CALL SIZE_MAX
double *im_case_samples(const im_case *record, size_t stage, size_t *count);
const im_series *im_case_series(const im_case *record, size_t repeat, size_t stage);
/* Those of the whole call, less their waits for a core. */
double *im_case_own_samples(const im_case *record, size_t *count);
/* As far as its runtime has said. */
bool im_case_is_on_cpu(const im_case *record);

void im_case_add_stage(im_case *record, const char *name);
im_repeat *im_case_add_repeat(im_case *record);
void im_repeat_free(im_repeat *repeat, size_t stage_count);
im_case *im_case_add_phase(im_case *record, const char *name);
/* With no name, the case itself. NULL if it has no such phase. */
const im_case *im_case_phase(const im_case *record, const char *name);
/* Samples stay. The first failure is the one kept. */
void im_case_fail(im_case *record, im_status status, const char *message);
/* A code is stable, and is kept once. A message names a remedy. */
void im_case_warn(im_case *record, const char *code, const char *format, ...) IM_PRINTF(3, 4);
bool im_case_has_warning(const im_case *record, const char *code);
void im_case_drop_warning(im_case *record, const char *code);
/* Back to before it was measured. */
void im_case_reset(im_case *record);

/* Walks over every case of every group. It starts as zeros. */
typedef struct {
    const im_group *group;
    const im_case *record;
    size_t group_index;
    size_t next_case;
} im_case_cursor;

bool im_result_next_case(const im_result *result, im_case_cursor *at);

/* Each metric that a case has a figure of, once, in order of first use. The caller frees the list,
 * which ends with NULL. */
const im_metric **im_result_metrics(const im_result *result);
/* If its name is a key of `taken`, puts after it the words, unless NULL, in brackets, and then a
 * number if need be. Marks the name taken. */
void im_case_take_name(im_case *record, const char *words, json_t *taken);
/* Numbers the cases that have the same name, or the same id. */
void im_result_number_cases(im_result *result);
size_t im_result_case_count(const im_result *result);
void im_result_free(im_result *result);
