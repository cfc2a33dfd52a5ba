#include "workload/kernel/score.h"

#include "analysis/figures.h"
#include "analysis/pairing.h"
#include "base/sha256.h"
#include "base/str.h"
#include "workload/kernel/bandwidth.h"

#include <math.h>

static bool is_submission(const im_case *record)
{
    return im_str_equal(im_json_text(record->details, "role", NULL),
                        im_role_name(IM_ROLE_SUBMISSION));
}

static const im_metric bandwidth = {.key = "bandwidth_gb_per_second",
                                    .heading = "GB/s",
                                    .unit = &im_unit_gb_per_second,
                                    .better = IM_HIGHER_IS_BETTER,
                                    .form = IM_RATE,
                                    .statistic = IM_P50,
                                    .alias = "bandwidth_gb_per_sec",
                                    .applies = is_submission};
static const im_metric bandwidth_share = {.key = "bandwidth_share",
                                          .heading = "of memory",
                                          .unit = &im_unit_share,
                                          .better = IM_HIGHER_IS_BETTER,
                                          .form = IM_RATE,
                                          .statistic = IM_P50,
                                          .alias = "bandwidth_share",
                                          .applies = is_submission};
static const im_metric gflops = {.key = "gflops",
                                 .heading = "GFLOP/s",
                                 .unit = &im_unit_number,
                                 .better = IM_HIGHER_IS_BETTER,
                                 .form = IM_RATE,
                                 .statistic = IM_P50,
                                 .alias = "gflops",
                                 .applies = is_submission};
static const im_metric over_naive = {.key = "speedup_over_naive",
                                     .heading = "speed-up over naive",
                                     .unit = &im_unit_number,
                                     .better = IM_HIGHER_IS_BETTER,
                                     .applies = is_submission};
static const im_metric over_library = {.key = "speedup_over_library",
                                       .heading = "speed-up over library",
                                       .unit = &im_unit_number,
                                       .better = IM_HIGHER_IS_BETTER,
                                       .applies = is_submission};
static const im_metric score = {.key = "score",
                                .heading = "score",
                                .unit = &im_unit_number,
                                .better = IM_HIGHER_IS_BETTER,
                                .alias = "score",
                                .applies = is_submission};

const im_metric *const im_kernel_metrics[] = {
    &bandwidth, &gflops, &bandwidth_share, &over_naive, &over_library, &score, NULL};

double im_score(double speedup, double target)
{
    double share = (speedup - 1) / (fmax(target, 1 + 1e-12) - 1);
    return share > 0 ? 100 * fmin(share, 1) : 0;
}

static bool has_passed(const im_case *record)
{
    return record->status == IM_STATUS_OK && record->summary.sample_count > 0;
}

/* NaN for a case that has no time that counts. */
static double time_ns(const im_grading *g, const im_group *group, size_t index)
{
    return index != IM_NO_PROGRAM && has_passed(&group->cases[index])
                && !g->programs[index].interpreted
             ? fmax(group->cases[index].summary.p50_ns, 1)
             : NAN;
}

/* A worker fills the details as it likes, and this one may be a liar. */
static void reset_details(im_case *record, const im_program *program)
{
    json_t *runtime = json_incref(json_object_get(record->details, "runtime"));
    json_object_clear(record->details);
    if (runtime) {
        json_object_set_new(record->details, "runtime", runtime);
    }
    im_json_set_text(record->details, "role", im_role_name(program->role));
    im_sha256 hash;
    uint64_t bytes = 0;
    const char *path = program->path;
    if (path && im_sha256_files(&path, 1, &hash, &bytes, &(im_error){0})) {
        json_object_set_new(record->details, "artifact",
                            json_pack("{so sI ss}", "path", im_json_from_text(path), "bytes",
                                      (json_int_t)bytes, "sha256", hash.hex));
    }
    /* OpenCL's driver compiles as it loads, and later processes find the result in its cache. */
    double compile_ns = program->language == IM_LANGUAGE_OPENCL && record->repeat_count
                          ? record->repeats[0].whole.load_ns
                          : program->compile_ns;
    im_json_set_number(record->details, "compile_ms", compile_ns > 0 ? compile_ns / 1e6 : NAN);
    if (program->lacks_openmp) {
        im_case_warn(record, "no_openmp",
                     "the compiler has no OpenMP, so the pragmas were ignored; install libomp and "
                     "name its folders in CFLAGS, or name another compiler in CC");
    }
}

static void add_speedup(const im_grading *g, im_group *group, size_t index, size_t baseline)
{
    im_case *record = &group->cases[index];
    if (isnan(time_ns(g, group, baseline))) {
        return;
    }
    const im_case *other = &group->cases[baseline];
    im_comparison comparison = im_compare_cases(record, other, group);
    json_t *json = im_json_child_object(im_json_child_object(record->details, "speedup"),
                                        im_role_name(g->programs[baseline].role));
    im_json_set_text(json, "case", other->name);
    im_json_set_number(json, "ratio", 1 / comparison.estimate.ratio);
    im_json_set_number(json, "low", 1 / comparison.estimate.high);
    im_json_set_number(json, "high", 1 / comparison.estimate.low);
}

void im_score_add_speedups(im_case *record)
{
    const im_metric *const metrics[] = {&over_naive, &over_library};
    const char *const roles[] = {im_role_name(IM_ROLE_NAIVE), im_role_name(IM_ROLE_LIBRARY)};
    for (size_t i = 0; i < IM_COUNT(metrics); i++) {
        const json_t *json = json_object_get(json_object_get(record->details, "speedup"), roles[i]);
        im_figure_give(record, metrics[i], im_json_number(json, "ratio", NAN),
                       im_json_number(json, "low", NAN), im_json_number(json, "high", NAN));
    }
}

static void add_bandwidth(im_grading *g, im_group *group, size_t index, im_work work)
{
    im_case *record = &group->cases[index];
    double ns = time_ns(g, group, index);
    im_figure_derive(record, &bandwidth, work.bytes / 1e9);
    if (work.flops > 0) {
        im_figure_derive(record, &gflops, work.flops / 1e9);
    }
    im_bandwidth_limit limit = im_bandwidth_limit_for(g, &g->programs[index], record);
    im_figure_derive(record, &bandwidth_share, work.bytes / 1e9 / limit.gb_per_sec);
    /* The submissions come last, so it is their memory that the group's limit describes. */
    im_json_set_number(group->details, "bandwidth_limit_gb_per_sec", limit.gb_per_sec);
    /* The limit may have been measured in a noisy moment. What our own kernel did is possible. */
    size_t library =
        g->programs[index].role == IM_ROLE_SUBMISSION ? g->programs[index].library : index;
    if (g->problem.expect) {
        limit.gb_per_sec = fmax(limit.gb_per_sec, work.bytes / time_ns(g, group, library));
    }
    if (!im_bandwidth_is_possible(limit, work.bytes, ns)) {
        g->programs[index].impossible = true;
        im_case_warn(record, "impossible_bandwidth",
                     "%.0f GB/s is physically impossible where memory gives %.0f GB/s, and scores "
                     "0; if the kernel is honest, correct the problem's \"bytes\"",
                     work.bytes / ns, limit.gb_per_sec);
    }
}

void im_score_group(im_grading *grading, im_group *group, im_work work)
{
    for (size_t i = 0; i < group->case_count; i++) {
        const im_program *program = &grading->programs[i];
        reset_details(&group->cases[i], program);
        /* The load and the memory are mostly the harness's, and no part of a score. */
        im_case_drop_warning(&group->cases[i], "figures_disagree");
        if (program->interpreted) {
            im_case_warn(&group->cases[i], "not_a_timing",
                         "it ran in Triton's interpreter, which checks results and is not a "
                         "timing; use a GPU for a score");
        }
        if (isnan(time_ns(grading, group, i))) {
            continue;
        }
        add_bandwidth(grading, group, i, work);
        if (program->role == IM_ROLE_SUBMISSION) {
            add_speedup(grading, group, i, program->naive);
            add_speedup(grading, group, i, program->library);
            im_score_add_speedups(&group->cases[i]);
        }
    }
}

/* Sums over the sizes, of speed-ups over naive. */
typedef struct {
    size_t passed;
    double ratios;
    double log_ratios;
    double library_log_ratios;
    const char *error;
    const im_case *failed_baseline;
    bool failed_with_baseline; /* which suggests that nothing could have run */
} totals;

static bool broke_down(const im_case *record)
{
    return record->status != IM_STATUS_OK && record->status != IM_STATUS_WRONG
        && record->status != IM_STATUS_SKIPPED;
}

static void note_baseline(const im_group *group, const im_case *record, size_t baseline, totals *t)
{
    if (baseline != IM_NO_PROGRAM && !has_passed(&group->cases[baseline])) {
        t->failed_baseline = &group->cases[baseline];
        t->failed_with_baseline |= broke_down(record) && broke_down(t->failed_baseline);
    }
}

static totals add_up(const im_grading *g, size_t index)
{
    const im_result *result = g->plan->result;
    const im_program *program = &g->programs[index];
    totals t = {0};
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        const im_case *record = &group->cases[index];
        double naive_ns = time_ns(g, group, program->naive);
        bool passed = has_passed(record) && !im_str_equal(group->stopped_by, "interrupt");
        t.passed += passed;
        t.ratios += naive_ns / time_ns(g, group, index);
        t.log_ratios += log(naive_ns / time_ns(g, group, index));
        t.library_log_ratios += log(naive_ns / time_ns(g, group, program->library));
        if (!passed && !t.error) {
            t.error = record->error ? record->error : "the run was interrupted";
        }
        note_baseline(group, record, program->naive, &t);
        note_baseline(group, record, program->library, &t);
    }
    return t;
}

static json_t *position(size_t index)
{
    return index == IM_NO_PROGRAM ? json_null() : json_integer((json_int_t)index);
}

static json_t *judge(const im_grading *g, size_t index)
{
    const im_program *program = &g->programs[index];
    const totals t = add_up(g, index);
    double sizes = (double)g->plan->result->group_count;
    double speedup = exp(t.log_ratios / sizes);
    double library = exp(t.library_log_ratios / sizes);
    double target = g->problem.target_speedup > 0 ? g->problem.target_speedup : 2 * library;
    json_t *json = json_pack(
        "{so sb sb sI sO? s{so so so}}", "name", im_json_from_text(program->name), "loaded",
        program->loaded, "not_a_timing", program->interpreted, "passed_sizes", (json_int_t)t.passed,
        "artifact", program->artifact, "positions", "submission", position(index), "naive",
        position(program->naive), "library", position(program->library));
    bool unscored = !t.error && t.failed_baseline && (isnan(target) || isnan(speedup));
    bool judged =
        !g->plan->result->interrupted && !program->unjudged && !t.failed_with_baseline && !unscored;
    json_object_set_new(json, "judged", json_boolean(program->loaded && judged));
    im_json_set_number(json, "score",
                       t.error || program->impossible || isnan(target) ? 0
                                                                       : im_score(speedup, target));
    im_json_set_text(json, "error", t.error);
    if (unscored) {
        char *error = im_str_format("it cannot be scored, as the baseline %s failed: %s",
                                    t.failed_baseline->name,
                                    t.failed_baseline->error ? t.failed_baseline->error : "");
        im_json_set_text(json, "error", error);
        free(error);
    }
    im_json_set_number(json, "speedup", t.error ? NAN : speedup);
    im_json_set_number(json, "mean_speedup", t.error ? NAN : t.ratios / sizes);
    im_json_set_number(json, "library_speedup", library);
    im_json_set_number(json, "target_speedup", target);
    return json;
}

void im_score_run(const im_grading *grading)
{
    const im_result *result = grading->plan->result;
    json_t *submissions = json_array();
    for (size_t i = 0; i < grading->program_count; i++) {
        if (grading->programs[i].role != IM_ROLE_SUBMISSION) {
            continue;
        }
        json_t *verdict = judge(grading, i);
        json_array_append_new(submissions, verdict);
        for (size_t j = 0; j < result->group_count; j++) {
            im_figure_give(&result->groups[j]->cases[i], &score,
                           im_json_number(verdict, "score", NAN), NAN, NAN);
        }
    }
    json_object_set_new(result->details, "submissions", submissions);
    im_json_set_text(result->details, "problem", grading->problem.name);
}

bool im_score_has_verdict(const im_result *result)
{
    const json_t *submission = json_array_get(json_object_get(result->details, "submissions"), 0);
    bool all_passed = (size_t)im_json_int(submission, "passed_sizes", 0) == result->group_count;
    /* Older results have no "judged". An error after every size has passed is a baseline's. */
    return im_json_flag(submission, "loaded") && !result->interrupted
        && !json_is_false(json_object_get(submission, "judged"))
        && !(all_passed && im_json_text(submission, "error", NULL));
}
