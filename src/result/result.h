/* What a run found: raw samples, and the figures that analysis derives from them. */
#pragma once

#include "base/json.h"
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
} im_slice;

/* The life of one worker. */
typedef struct {
    im_series whole;
    im_series *stages; /* one for each of the case's */
    im_slice *slices;
    size_t slice_count;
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

typedef struct {
    char *name;
    json_t *details;
    im_summary summary;
} im_stage;

/* Against the group's reference, when both got the same inputs. */
typedef struct {
    bool compared;
    bool agree;
    double max_abs; /* NaN, like the cosine, when they cannot be compared element by element */
    double cosine;
} im_agreement;

/* Derived. */
typedef struct {
    bool made;
    im_ratio estimate; /* the case's time over the reference's */
    im_verdict verdict;
    size_t repeat_count;
} im_comparison;

typedef struct {
    char *name; /* unique in the result */
    char *kind;
    json_t *params;
    /* The keys of the case in the result file that have no field here: "artifact", "runtime",
     * "inputs" and a workload's own. */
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
    im_agreement outputs;

    /* Derived. */
    im_summary summary;
    double cpu_ns_per_call;
    double peak_bytes;
    im_comparison comparison;
} im_case;

/* Cases that do the same work and were measured side by side. */
typedef struct {
    char *label; /* what sets it apart from the other groups; may be empty */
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

im_group *im_group_create(const char *label);
/* The pointer holds until the next case is added. `params` is copied. */
im_case *im_group_add_case(im_group *group, const char *name, const char *kind,
                           const json_t *params);
/* The first case that is ok, or NULL. */
const im_case *im_group_reference(const im_group *group);
/* Its details' "parts": the cases are parts of one job, timed side by side but not compared. */
bool im_group_has_parts(const im_group *group);
/* Its details' "search": the cases were only tried, in order to choose among them. */
bool im_group_is_search(const im_group *group);
void im_group_free(im_group *group);

void im_case_add_stage(im_case *record, const char *name);
im_repeat *im_case_add_repeat(im_case *record);
/* Samples stay. The first failure is the one kept. */
void im_case_fail(im_case *record, im_status status, const char *message);
/* A code is stable, and is kept once. A message names a remedy. */
void im_case_warn(im_case *record, const char *code, const char *format, ...) IM_PRINTF(3, 4);
/* Back to before it was measured. */
void im_case_reset(im_case *record);

size_t im_result_case_count(const im_result *result);
void im_result_free(im_result *result);
