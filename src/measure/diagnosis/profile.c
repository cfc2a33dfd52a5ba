#include "measure/diagnosis/profile.h"

#include "base/file.h"
#include "base/str.h"
#include "host/temporary.h"
#include "measure/diagnosis/costs.h"
#include "measure/supervisor/throwaway.h"
#include "runtime/registry.h"

#include <math.h>

static const double PASS_NS = 500e6;

enum {
    UNTIMED_CALLS = 2,
    FEWEST_CALLS = 4,
    /* Each call adds half a kilobyte to the trace for each node. */
    MOST_CALLS = 40,
};

typedef struct {
    im_job job;
    im_temporary folder;
    json_t *nodes;
    size_t calls;
    double covered_ns; /* the mean time of the stages that were profiled */
} pass;

static bool refuse(im_error *err)
{
    size_t i = 0;
    while (!im_runtime_at(i)->read_profile) {
        i++;
    }
    return im_fail(err, "its runtime has no profiler; export the model to %s",
                   im_runtime_at(i)->formats[0]->title);
}

/* The profiler can only write to a file. */
static bool prepare(pass *p, const im_case *record, im_error *err)
{
    if (!im_temporary_make(&p->folder, err)) {
        return false;
    }
    for (size_t i = 0; i < p->job.stage_count; i++) {
        if (p->job.stages[i].runtime->read_profile) {
            char *prefix = im_str_format("%s/%zu", p->folder.path, i);
            im_json_set_text(p->job.stages[i].spec, "profile", prefix);
            free(prefix);
            p->covered_ns +=
                (i < record->stage_count ? record->stages[i].summary : record->summary).mean_ns;
        }
    }
    return p->covered_ns > 0 || refuse(err);
}

static bool collect(pass *p, im_worker *worker, size_t stage, im_error *err)
{
    json_t *request = json_object();
    json_t *reply = NULL;
    im_file trace = {0};
    size_t first = json_array_size(p->nodes);
    bool ok = im_worker_control(worker, stage, request, &reply, err)
           && im_file_map(im_json_text(reply, "trace", ""), &trace, err);
    if (ok) {
        p->calls = p->job.stages[stage].runtime->read_profile(trace.bytes, UNTIMED_CALLS, p->nodes);
    }
    for (size_t i = first; p->job.stage_count > 1 && i < json_array_size(p->nodes); i++) {
        json_object_set(json_array_get(p->nodes, i), "stage",
                        json_object_get(p->job.stages[stage].spec, "name"));
    }
    im_file_unmap(&trace);
    json_decref(request);
    json_decref(reply);
    return ok
        && (p->calls || im_fail(err, "the profiler recorded no whole call; use smaller inputs"));
}

static bool run(pass *p, const im_case *record, const im_limits *limits, im_error *err)
{
    double call_ns = record->summary.mean_ns;
    const im_calls calls = {.untimed = UNTIMED_CALLS,
                            .samples =
                                (size_t)fmin(MOST_CALLS, fmax(FEWEST_CALLS, PASS_NS / call_ns)),
                            .calls_per_sample = 1};
    im_throwaway t = {&p->job, limits,
                      .expected_ns = call_ns * (double)(calls.untimed + calls.samples)};
    bool ok = im_throwaway_call(&t, NULL, &calls, err);
    for (size_t i = 0; ok && i < p->job.stage_count; i++) {
        ok = !p->job.stages[i].runtime->read_profile || collect(p, t.worker, i, err);
    }
    im_throwaway_end(&t);
    return ok;
}

/* The paired ratio is known better than the two medians, so the differences add up to it. */
static double clean_call_ns(const im_case *record, const im_case *reference)
{
    return record->comparison.made ? reference->summary.p50_ns * record->comparison.estimate.ratio
                                   : record->summary.p50_ns;
}

static void record_costs(const pass *p, im_case *record, const im_case *reference)
{
    const json_t *theirs = json_object_get(reference->details, "profile");
    double covered_share = p->covered_ns / record->summary.mean_ns;
    json_t *profile = im_costs_of(p->nodes, covered_share * clean_call_ns(record, reference));
    im_json_set_int(profile, "calls", (int64_t)p->calls);
    if (theirs && record->comparison.made) {
        im_json_set_text(profile, "reference", reference->name);
        json_object_set_new(profile, "differences", im_costs_differences(profile, theirs));
    }
    json_object_set_new(record->details, "profile", profile);
}

static void profile_case(const im_job *job, im_case *record, const im_case *reference,
                         const im_limits *limits)
{
    pass p = {.job = im_job_vary(job, NULL), .nodes = json_array()};
    im_error err = {0};
    if (prepare(&p, record, &err) && run(&p, record, limits, &err)) {
        record_costs(&p, record, reference);
    } else if (!im_limits_interrupted(limits)) {
        im_case_warn(record, "no_profile", "%s", err.message);
    }
    im_temporary_remove(&p.folder);
    json_decref(p.nodes);
    im_job_free(&p.job);
}

void im_profile_cases(im_experiment *experiment, const im_limits *limits,
                      const im_progress *progress)
{
    im_group *group = experiment->group;
    for (size_t i = 0; i < group->case_count && !im_limits_interrupted(limits); i++) {
        if (group->cases[i].status == IM_STATUS_OK) {
            if (progress) {
                progress->update(progress->context, group, 1, "profiling");
            }
            profile_case(&experiment->jobs[i], &group->cases[i], im_group_reference(group), limits);
        }
    }
}
