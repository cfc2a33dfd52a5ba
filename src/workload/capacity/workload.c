#include "workload/capacity/workload.h"

#include "base/str.h"
#include "runtime/registry.h"
#include "workload/capacity/group.h"
#include "workload/capacity/metrics.h"
#include "workload/capacity/present.h"
#include "workload/model/workload.h"

#include <math.h>
#include <string.h>

static const im_option_set serving_options = {
    "Serving",
    (const im_option[]){
        {"rate", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "requests a second to offer, as in 200 or 100/s,200/s"},
        {"arrivals", "poisson|even|FILE", IM_OPTION_TEXT,
         .help = "when requests come: at random, evenly, or at a file's times in seconds",
         .fallback = "poisson"},
        {"instances", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST, .least = 1,
         .most = IM_MOST_INSTANCES,
         .help =
             "workers that serve at once (default: searched, as --threads and --batch-size are)"},
        {"instances-as", "processes|threads", IM_OPTION_CHOICE, IM_OPTION_LIST,
         .help = "processes, or threads that share one session (default: both are tried)"},
        {"batch-wait", "DURATION", IM_OPTION_DURATION, .most = 60e9,
         .help = "how long a request may wait for its batch to fill (default: not at all)"},
        {0},
    },
};

static void add_options(im_options *options)
{
    im_options_add(options, &serving_options);
    im_model_add_input_options(options);
    im_runtime_add_options(options);
}

static bool add_rate(const char *text, im_serving *serving, im_error *err)
{
    static const im_option number = {.type = IM_OPTION_NUMBER, .least = 0.001, .most = 1e9};
    char *plain = im_str_copy_n(text, strlen(text) - (im_str_ends(text, "/s") ? 2 : 0));
    json_t *value = im_option_parse(&number, plain, err);
    bool ok = value != NULL;
    *IM_PUSH(serving->rates, serving->rate_count) = json_number_value(value);
    json_decref(value);
    free(plain);
    return ok || im_error_context(err, "--rate");
}

static bool read_load(const im_spec *spec, const im_plan *plan, im_serving *serving, im_error *err)
{
    const json_t *rates = json_object_get(spec->values, "rate");
    bool limited = im_goal_of(&plan->method.gate).count;
    serving->arrivals.seed = plan->method.seed;
    bool ok = im_arrivals_read(im_json_text(spec->values, "arrivals", ""), &serving->arrivals, err);
    for (size_t i = 0; ok && i < json_array_size(rates); i++) {
        ok = add_rate(json_string_value(json_array_get(rates, i)), serving, err);
    }
    if (ok && !rates && serving->arrivals.count) {
        double own = serving->arrivals.rate;
        double digits = pow(10, 5 - floor(log10(own)));
        *IM_PUSH(serving->rates, serving->rate_count) = round(own * digits) / digits;
    }
    if (ok && im_spec_given(spec, "fail_if_slower") && (limited || !serving->rate_count)) {
        return im_fail(err, "--fail-if-slower is for times at one rate; use --fail-if-worse "
                            "capacity_per_second=PCT");
    }
    return ok
        && (limited || serving->rate_count
            || !(im_spec_given(spec, "arrivals") || im_spec_given(spec, "batch_wait"))
            || im_fail(err, "at the highest throughput a full batch is always waiting, so "
                            "--arrivals and --batch-wait mean nothing; add --rate or --limit"));
}

static void release_serving(void *context)
{
    im_serving *serving = context;
    im_batches_free(&serving->batches);
    im_cores_free(&serving->cores);
    free(serving->arrivals.gaps);
    free(serving->rates);
    free(serving);
}

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    if (im_spec_given(spec, "interval")) {
        return im_fail(err, "--interval paces one caller; here, use --rate with --arrivals even");
    }
    im_serving *serving = plan->context = im_alloc(1, sizeof *serving);
    plan->release = release_serving;
    serving->result = plan->result;
    serving->cores = im_cores_find(plan->limits.cores, plan->limits.core_count);
    bool ok =
        read_load(spec, plan, serving, err) && im_batches_plan(spec, plan, &serving->batches, err);
    for (size_t i = 0; ok && i < serving->batches.count; i++) {
        ok = im_serving_add_groups(spec, serving, &serving->batches.ladders[i], plan, err);
    }
    return ok;
}

/* A load that is too much for the limit is an answer, on which the gate has ruled. */
static bool succeeded(const im_spec *spec, const im_result *result, bool usual)
{
    bool answered = im_spec_given(spec, "limit");
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const json_t *details = at.record->details;
        answered = answered
                && (at.record->status == IM_STATUS_OK || at.record->status == IM_STATUS_SKIPPED
                    || im_case_figure(at.record, im_served_per_second.key)
                    || json_object_get(details, "best_possible_ms"));
    }
    return usual || answered;
}

const im_workload im_capacity_workload = {
    .command =
        {"capacity", "MODEL...", "find the most requests a second within a latency limit",
         (const im_example[]){
             {"capacity model.onnx --limit p99=30ms", "the best setting, and what it takes"},
             {"capacity model.onnx", "the highest throughput"},
             {"capacity model.onnx --instances 2 --rate 100,200", "response times at these rates"},
             {"capacity model.onnx --limit p99=30ms --rate 5000", "how many machines that needs"},
             {"capacity fp32.onnx int8.onnx --limit p99=30ms", "compare two by capacity"},
             {0},
         },
         add_options},
    .kinds = (const char *const[]){"capacity", NULL},
    .metrics = (const im_metric *const[]){&im_capacity_per_second, &im_served_per_second,
                                          &im_response_mean_ms, &im_response_p99_ms, NULL},
    .plan = make_plan,
    .present = im_capacity_present,
    .succeeded = succeeded,
};
