#include "present/diagnosis.h"

#include "base/str.h"
#include "document/charts.h"
#include "present/cases.h"

#include <math.h>

enum {
    MOST_ROWS = 8
};

/* An operator or a node below this share is not worth a row. */
static const double LEAST_SHARE = 0.005;

static void add_costs(const im_case *record, const json_t *list, bool nodes, im_document *document)
{
    im_block *table = im_document_table(document, "%s of %s", nodes ? "Slowest nodes" : "Operators",
                                        record->name);
    double shown = 0;
    for (size_t i = 0; i < IM_MIN(json_array_size(list), MOST_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        double share = im_json_number(entry, "share", 0);
        if (i && share < LEAST_SHARE) {
            break;
        }
        im_table_text(table, "node", IM_KEY, nodes ? im_json_text(entry, "name", "") : NULL);
        im_table_text(table, "operator", IM_KEY, im_json_text(entry, "type", ""));
        if (!nodes) {
            im_table_cell(table, "nodes", IM_PLAIN, "%lld",
                          (long long)im_json_int(entry, "nodes", 0));
        }
        im_cell_time(table, "time", IM_BOLD, 1e6 * im_json_number(entry, "ms", NAN));
        im_table_cell(table, "share", IM_PLAIN, "%.1f%%", 100 * share);
        shown += share;
    }
    if (table->row_count < json_array_size(list)) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN, "The others take %.1f%%.",
                        100 * fmax(0, 1 - shown));
    }
}

static void plot_operators(const im_case *record, size_t series, const json_t *list,
                           im_block *charts)
{
    im_strip_chart chart = {.kind = IM_STRIP_BAR, .axis.title = "% of the operators' time"};
    for (size_t i = 0; i < IM_MIN(json_array_size(list), MOST_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        double share = 100 * im_json_number(entry, "share", NAN);
        im_strips_add(
            &chart, (im_strip){im_json_text(entry, "type", ""), .series = series, .value = share},
            "%s, %.0f%%", im_units_time(1e6 * im_json_number(entry, "ms", NAN)).text, share);
    }
    im_charts_add_strips(charts, record->name, &chart);
}

static void add_differences(const im_case *record, const json_t *profile, im_document *document)
{
    const json_t *list = json_object_get(profile, "differences");
    im_block *table = im_document_table(document, "Where %s differs from %s", record->name,
                                        im_json_text(profile, "reference", ""));
    for (size_t i = 0; i < IM_MIN(json_array_size(list), MOST_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        double before = 1e6 * im_json_number(entry, "reference_ms", 0);
        double after = 1e6 * im_json_number(entry, "ms", 0);
        if (i && fabs(after - before) < LEAST_SHARE * record->summary.p50_ns) {
            break;
        }
        im_table_text(table, "operator", IM_KEY, im_json_text(entry, "type", ""));
        im_cell_time(table, "reference", IM_PLAIN, before > 0 ? before : NAN);
        im_cell_time(table, "this case", IM_PLAIN, after > 0 ? after : NAN);
        im_table_cell(table, "change", after > before ? IM_BAD : IM_GOOD, "%s%s",
                      after > before ? "+" : "", im_units_time(after - before).text);
    }
}

static void add_finding(im_block *table, const json_t *trial)
{
    double ratio = im_json_number(trial, "ratio", NAN);
    double low = im_json_number(trial, "low", NAN);
    double high = im_json_number(trial, "high", NAN);
    bool gain = ratio < 1;
    im_table_text(table, "change", IM_KEY, im_json_text(trial, "change", ""));
    im_table_cell(table, "effect (95% interval)", (gain ? IM_GOOD : IM_BAD) | IM_WORDS | IM_BARE,
                  "%.2fx %s%s (%.2f to %.2f)%s", gain ? 1 / ratio : ratio,
                  gain ? "faster" : "slower",
                  im_str_equal(im_json_text(trial, "figure", NULL), "mean") ? " on average" : "",
                  gain ? 1 / high : low, gain ? 1 / low : high,
                  json_is_false(json_object_get(trial, "outputs_agree")) ? ", outputs differ" : "");
    im_table_text(table, "in your own code", IM_WORDS | IM_BARE,
                  im_json_text(trial, "setting", ""));
}

static void add_list(const char *lead, const json_t *trials, const char *finding,
                     im_document *document)
{
    im_buffer list = {0};
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        if (im_str_equal(im_json_text(trial, "finding", NULL), finding)) {
            im_buffer_separate(&list, ", ");
            im_buffer_puts(&list, im_json_text(trial, "change", ""));
        }
    }
    if (list.size) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN, "%s: %s.", lead, list.data);
    }
    im_buffer_free(&list);
}

static void add_explanation(const im_case *record, const json_t *trials, im_document *document)
{
    im_block *table = im_document_table(document, "What changes the speed of %s", record->name);
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        if (im_str_equal(im_json_text(trial, "finding", NULL), "matters")) {
            add_finding(table, trial);
        }
    }
    add_list("Little or nothing comes of", trials, "no_gain", document);
    add_list("Too noisy to tell (raise --time)", trials, "unclear", document);
    add_list("Would not run with", trials, "failed", document);
}

void im_present_diagnosis(const im_result *run, im_document *document)
{
    im_block *charts = im_document_charts(document, "Time by operator", "");
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        const json_t *profile = json_object_get(at.record->details, "profile");
        const json_t *operators = json_object_get(profile, "operators");
        const json_t *trials = json_object_get(at.record->details, "explanation");
        if (profile) {
            plot_operators(at.record, at.next_case - 1, operators, charts);
            add_costs(at.record, operators, false, document);
            add_costs(at.record, json_object_get(profile, "nodes"), true, document);
        }
        if (json_object_get(profile, "differences")) {
            add_differences(at.record, profile, document);
        }
        if (trials) {
            add_explanation(at.record, trials, document);
        }
    }
}
