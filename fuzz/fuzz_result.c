#include "fuzz.h"

#include "analysis/changes.h"
#include "analysis/gate.h"
#include "report/report.h"
#include "result/read.h"
#include "result/sources.h"
#include "workload/registry.h"

static void report(im_result *result)
{
    const im_report *const reports[] = {&im_json_report, &im_csv_report, &im_markdown_report,
                                        &im_html_report};
    im_buffer out = {0};
    im_terminal_report(result, (im_terminal){.width = 80, .colour = true}, &out);
    const im_gate gate = {
        1.05,
        true,
        {{IM_AT_MOST, &im_statistics[IM_P99], 1}, {IM_NO_WORSE, &im_examples_per_second, 0.1}},
        2};
    im_gate_judge(&gate, result);
    for (size_t i = 0; i < IM_COUNT(reports); i++) {
        reports[i]->format(result, &out);
    }
    im_buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *json = json_loadb((const char *)data, size, 0, NULL);
    im_result copies[4] = {0};
    im_result merged = {0};
    im_result changes = {0};
    im_error err;
    bool ok = true;
    for (size_t i = 0; ok && i < IM_COUNT(copies); i++) {
        ok = im_result_from_json(json, &copies[i], &err);
    }
    for (size_t i = 0; ok && i < IM_COUNT(copies); i++) {
        im_result_restore(&copies[i]);
    }
    if (ok) {
        report(&copies[0]);
        json_t *taken = json_object();
        im_result_merge(&merged, &copies[0], "a", taken);
        im_result_merge(&merged, &copies[1], "b", taken);
        json_decref(taken);
        report(&merged);
        im_changes_between(&copies[2], &copies[3], (const char *[]){"a", "b"}, 0.05, &changes);
        report(&changes);
    }
    for (size_t i = 0; i < IM_COUNT(copies); i++) {
        im_result_free(&copies[i]);
    }
    im_result_free(&merged);
    im_result_free(&changes);
    json_decref(json);
    return 0;
}
