#include "cli/saved.h"

#include "analysis/changes.h"
#include "analysis/saved.h"
#include "cli/conclusion.h"
#include "report/report.h"
#include "result/read.h"
#include "result/sources.h"
#include "workload/registry.h"

static const char *target(const im_spec *spec, size_t index)
{
    return json_string_value(json_array_get(spec->targets, index));
}

static void add_metric(const im_metric *metric, json_t *seen, const im_metric ***list,
                       size_t *count)
{
    if (!json_object_get(seen, metric->key)) {
        json_object_set_new(seen, metric->key, json_true());
        *IM_PUSH(*list, *count) = metric;
    }
}

/* The options may name what the result's workloads declare, and any figure that only it tells of.
 */
static bool read_gate(const im_spec *spec, const im_result *result, im_gate *gate, im_error *err)
{
    const im_metric **found = im_result_metrics(result);
    const im_metric **all = NULL;
    size_t count = 0;
    json_t *seen = json_object();
    for (size_t i = 0; im_metric_at(NULL, i); i++) {
        add_metric(im_metric_at(NULL, i), seen, &all, &count);
    }
    size_t common = count;
    for (size_t i = 0; i < result->group_count; i++) {
        const im_workload *workload = im_workload_of(result->groups[i]->cases);
        for (size_t j = 0; workload && im_metric_at(workload->metrics, j); j++) {
            add_metric(im_metric_at(workload->metrics, j), seen, &all, &count);
        }
    }
    for (size_t i = 0; found[i]; i++) {
        add_metric(found[i], seen, &all, &count);
    }
    *IM_PUSH(all, count) = NULL;
    bool ok = im_gate_from_spec(spec, all + common, gate, err);
    json_decref(seen);
    free(all);
    free(found);
    return ok;
}

/* Without a gate, showing a result succeeds whatever is in it. */
static im_exit conclude(const im_spec *spec, const im_gate *gate, im_result *result, im_error *err)
{
    if (!im_reports_check(spec, result, err)) {
        return IM_EXIT_USAGE;
    }
    im_gate_outcome outcome = im_changes_judge(gate, result);
    im_exit code = im_gate_is_set(gate) ? im_exit_of_cases(result) : IM_EXIT_OK;
    return im_publish(spec, result, err) ? im_exit_after_gate(code, outcome) : IM_EXIT_USAGE;
}

void im_report_add_options(im_options *options)
{
    im_options_add(options, &im_gate_options);
    im_reports_add_options("report", options);
}

static bool load_all(const im_spec *spec, im_result *merged, im_error *err)
{
    size_t count = json_array_size(spec->targets);
    if (count < 2) {
        return count ? im_result_open(target(spec, 0), merged, err)
                     : im_fail(err, "no result was named; save one with --export-json, then try "
                                    "`infermeter report result.json`");
    }
    bool ok = true;
    json_t *taken = json_object();
    for (size_t i = 0; ok && i < count; i++) {
        im_result one = {0};
        ok = im_result_open(target(spec, i), &one, err)
          && (json_object_size(taken) + im_result_case_count(&one) <= IM_MAX_SAVED_CASES
              || im_fail(err, "the files hold over %d cases; report on fewer at a time",
                         IM_MAX_SAVED_CASES));
        if (ok) {
            im_result_merge(merged, &one, target(spec, i), taken);
        }
        im_result_free(&one);
    }
    json_decref(taken);
    im_gather_gates(merged);
    return ok;
}

im_exit im_report_command(const im_spec *spec, im_error *err)
{
    im_gate gate = {0};
    im_result result = {0};
    bool ok = load_all(spec, &result, err) && read_gate(spec, &result, &gate, err)
           && im_gate_check(&gate, &result, err);
    im_exit code = ok ? conclude(spec, &gate, &result, err) : IM_EXIT_USAGE;
    im_result_free(&result);
    return code;
}

static const im_option_set compare_options = {
    "Comparing",
    (const im_option[]){
        {"threshold", "PCT", IM_OPTION_PERCENT, .help = "smaller differences count as the same",
         .fallback = "5%"},
        {0},
    },
};

void im_compare_add_options(im_options *options)
{
    im_options_add(options, &compare_options);
    im_options_add(options, &im_gate_options);
    im_reports_add_options("compare", options);
}

im_exit im_compare_command(const im_spec *spec, im_error *err)
{
    const char *const files[] = {target(spec, 0), target(spec, 1)};
    im_gate gate = {0};
    im_result old = {0};
    im_result new = {0};
    im_result changes = {0};
    im_exit code = IM_EXIT_USAGE;
    if ((json_array_size(spec->targets) == 2
         || im_fail(err, "compare takes two results; try `infermeter compare old.json new.json`"))
        && im_result_open(files[0], &old, err) && im_result_open(files[1], &new, err)
        && read_gate(spec, &new, &gate, err)) {
        im_changes_between(&old, &new, files, im_json_number(spec->values, "threshold", 0),
                           &changes);
        code = conclude(spec, &gate, &changes, err);
    }
    im_result_free(&old);
    im_result_free(&new);
    im_result_free(&changes);
    return code;
}
