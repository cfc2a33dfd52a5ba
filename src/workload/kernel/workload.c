#include "workload/kernel/workload.h"

#include "base/str.h"
#include "host/system.h"
#include "runtime/python/host.h"
#include "spec/sweep.h"
#include "workload/kernel/group.h"
#include "workload/kernel/present.h"
#include "workload/kernel/rules.h"
#include "workload/kernel/score.h"
#include "workload/kernel/sizes.h"

#include <ctype.h>
#include <string.h>

enum {
    /* Triton's interpreter takes minutes for a call much larger than this. */
    MOST_INTERPRETED_BYTES = 64 << 20,
};

static const im_option_set kernel_options = {
    "Kernels",
    (const im_option[]){
        {"problem", "vector-add|DIR", IM_OPTION_TEXT,
         .help = "what to compute: the built-in problem, or a folder with a problem.json",
         .fallback = IM_VECTOR_ADD},
        {"size", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "sizes to time, as in 1000,2^24 or 4096x512 (default: the problem's)"},
        {"device", "DEVICE", IM_OPTION_TEXT,
         .help = "cpu, gpu or gpu:N; auto is a GPU if there is one that the kernel can use",
         .fallback = "auto"},
        {"threads", "N", IM_OPTION_INTEGER, .least = 1, .most = 4096,
         .help = "threads for OpenMP, torch, PoCL and our own kernel (default: all cores)"},
        {"solution-path", "FILE", IM_OPTION_TEXT,
         .help = "grade one submission, and print its score last (default, if none is named: "
                 "solution.py)"},
        {"spec-path", "FILE", IM_OPTION_TEXT,
         .help = "JSON with a submission's limits (default: resources/submission_spec.json, if "
                 "it exists)"},
        {0},
    },
};

static void add_options(im_options *options)
{
    im_options_add(options, &kernel_options);
    im_options_add(options, &im_python_options);
}

static bool open_problem(const im_spec *spec, im_problem *problem, im_error *err)
{
    const json_t *sizes = json_object_get(spec->values, "size");
    bool ok = im_problem_open(im_json_text(spec->values, "problem", ""), problem, err);
    if (ok && sizes) {
        free(problem->sizes);
        problem->sizes = NULL;
        problem->size_count = 0;
    }
    for (size_t i = 0; ok && i < json_array_size(sizes); i++) {
        ok = im_kernel_add_sizes(json_string_value(json_array_get(sizes, i)), problem, err);
    }
    problem->atol = im_json_number(spec->given, "atol", problem->atol);
    problem->rtol = im_json_number(spec->given, "rtol", problem->rtol);
    return ok;
}

static bool choose_device(const im_spec *spec, bool gpu_required, char **device, im_error *err)
{
    char *name = *device = im_str_format("%s", im_json_text(spec->values, "device", ""));
    for (char *c = name; *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    if (gpu_required && im_str_equal(name, "auto")) {
        memcpy(name, "gpu", sizeof "gpu");
    }
    const char *number = im_str_starts(name, "gpu")  ? name + 3
                       : im_str_starts(name, "cuda") ? name + 4
                                                     : "?";
    size_t digits = *number == ':' ? strspn(number + 1, "0123456789") : 0;
    return im_str_equal(name, "auto") || im_str_equal(name, "cpu") || !*number
        || (digits > 0 && digits < 5 && !number[1 + digits])
        || im_fail(err, "--device: \"%s\" is not a device; use auto, cpu, gpu or gpu:N", name);
}

/* With no submission named, the command takes the form that grading scripts call. */
static bool settle_form(im_spec *spec, im_error *err)
{
    if (im_spec_given(spec, "interval")) {
        return im_fail(err, "--interval does not apply to kernels; leave it out");
    }
    if (json_array_size(spec->targets)) {
        return !im_spec_given(spec, "solution_path")
            || im_fail(err, "submissions are named twice; use either --solution-path or a list");
    }
    json_t *defaults =
        json_pack("{ss ss}", "solution_path", "solution.py", "output_path", "result.json");
    json_object_update_missing(spec->values, defaults);
    json_decref(defaults);
    json_array_append(spec->targets, json_object_get(spec->values, "solution_path"));
    return true;
}

static void set_tools(const im_spec *spec, im_grading *g)
{
    size_t cores = im_system_usable_cores("", g->plan->limits.core_count);
    g->tools.function = g->problem.function;
    g->tools.python = im_json_text(spec->values, "python", NULL);
    g->tools.threads = (size_t)im_json_int(spec->values, "threads", (int64_t)cores);
    g->tools.may_interpret = true;
    for (size_t i = 0; i < g->problem.size_count; i++) {
        im_layout layout = {0};
        im_problem_layout(&g->problem, &g->problem.sizes[i], &layout, NULL, &(im_error){0});
        g->tools.may_interpret &=
            layout.input_bytes + layout.output_bytes <= MOST_INTERPRETED_BYTES;
    }
}

static bool enrol(const im_spec *spec, im_grading *g, im_error *err)
{
    bool gpu_required = false;
    char *device = NULL;
    g->limits = g->plan->limits;
    bool ok = im_rules_read(spec, &g->limits, &gpu_required, &g->tools.spec_path, err)
           && choose_device(spec, gpu_required, &device, err)
           && im_sweep_check_count(json_array_size(spec->targets) * g->problem.size_count, err);
    bool scripted = json_object_get(spec->values, "solution_path") != NULL;
    set_tools(spec, g);
    /* Stored solutions to vector add were promised one size. */
    g->graded_sizes_only = scripted && g->problem.expect;
    ok = ok && im_grading_enrol(g, spec->targets, device, scripted, err);
    free(device);
    return ok;
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_grading *g = plan->context = im_alloc(1, sizeof *g);
    *g = (im_grading){plan, .bandwidths = json_object()};
    plan->release = im_grading_free;
    bool ok = open_problem(spec, &g->problem, err) && enrol(spec, g, err);
    for (size_t i = 0; ok && i < g->problem.size_count; i++) {
        ok = im_kernel_add_group(spec, g, &g->problem.sizes[i], g->problem.size_count > 1, err);
    }
    return ok;
}

/* To a grading script, a wrong kernel is a verdict and not a failure. */
static bool succeeded(const im_spec *spec, const im_result *result, bool usual)
{
    return json_object_get(spec->values, "solution_path") ? im_score_has_verdict(result) : usual;
}

const im_workload im_kernel_workload = {
    .command = {"kernel", "[SUBMISSION...]",
                "check, time and score kernels in C, OpenCL, CUDA or Python",
                (const im_example[]){
                    {"kernel add.c", "vector add, against a naive and a tuned baseline"},
                    {"kernel add.c add.cl --size 2^20,2^24", "two submissions at two sizes"},
                    {"kernel fast.c --problem examples/softmax", "a problem of your own"},
                    {"kernel --solution-path solution.py",
                     "write result.json, and print the score last"},
                    {0},
                },
                add_options},
    .kinds = (const char *const[]){"kernel", NULL},
    .metrics = im_kernel_metrics,
    .succeeded = succeeded,
    .restore = im_score_add_speedups,
    .plan = make_plan,
    .complete = settle_form,
    .present = im_kernel_present,
};
