#include "workload/capacity/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"
#include "result/sources.h"
#include "workload/capacity/layouts.h"
#include "workload/capacity/metrics.h"
#include "workload/capacity/plot.h"

#include <math.h>

enum {
    /* A terminal leaves out a longer survey. */
    MOST_SETTINGS_SHOWN = 16
};

/* Of a case's params, or of a setting in its survey. */
static char *setting_words(const json_t *setting)
{
    const im_layout layout = {(size_t)im_json_int(setting, "instances", 0),
                              (size_t)im_json_int(setting, "threads", 0),
                              im_str_equal(im_json_text(setting, "instances_as", NULL), "threads")};
    return im_str_format("%s, batch %lld", im_layout_words(layout).text,
                         (long long)im_json_int(setting, "batch_size", 0));
}

static void add_subject(const im_case *record, im_document *document)
{
    char *runtime = im_phrase_runtime(record->details, NULL);
    char *inputs = im_phrase_inputs(record);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_BOLD, "%s", record->subject);
    im_block_say(line, IM_DIM, "   %s", runtime);
    im_block_say(line, IM_DIM | IM_LINES, "%s%s", *inputs ? "\n" : "", inputs);
    free(runtime);
    free(inputs);
}

static void add_subjects(const im_group *group, im_document *document)
{
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *record = &group->cases[i];
        const json_t *runtime = json_object_get(record->details, "runtime");
        if (runtime
            && (!i || !im_str_equal(record->subject, record[-1].subject)
                || !json_equal(runtime, json_object_get(record[-1].details, "runtime")))) {
            add_subject(record, document);
        }
    }
}

static void cell_rate(im_block *table, const char *heading, unsigned look, double rate)
{
    im_table_text(table, heading, look, isnan(rate) ? NULL : im_units_count(rate).text);
}

static void add_survey(const im_result *run, im_document *document)
{
    size_t rows = 0;
    size_t cases = 0;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        rows += json_array_size(json_object_get(at.record->details, "settings"));
        cases += json_object_get(at.record->details, "settings") != NULL;
    }
    if (rows <= cases) {
        return;
    }
    document->place = rows > MOST_SETTINGS_SHOWN ? IM_APPENDIX : IM_BODY;
    im_block *table = im_document_table(document, "Settings that were surveyed");
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        const json_t *settings = json_object_get(at.record->details, "settings");
        for (size_t i = 0; i < json_array_size(settings); i++) {
            const json_t *s = json_array_get(settings, i);
            im_table_text(table, "case", IM_KEY | IM_DITTO, cases > 1 ? at.record->name : NULL);
            im_table_take(table, "setting", IM_KEY, setting_words(s));
            im_cell_time(table, "call", IM_PLAIN, 1e6 * im_json_number(s, "call_ms", NAN));
            im_table_text(table, "memory", IM_PLAIN,
                          im_units_bytes(0x1p20 * im_json_number(s, "peak_mb", NAN)).text);
            cell_rate(table, "predicted/s", IM_PLAIN,
                      im_json_number(s, "predicted_per_second", NAN));
            cell_rate(table, "after a short trial", IM_PLAIN,
                      im_json_number(s, "tried_per_second", NAN));
        }
    }
    document->place = IM_BODY;
}

static void add_row(im_block *table, const im_case *record, const im_group *group, bool named)
{
    im_table_text(table, "at", IM_KEY | IM_DITTO, group->label);
    im_table_cell(table, "case", IM_KEY, "%.*s", named ? im_short_name_length(record, group) : 0,
                  record->name);
    im_table_take(table, "setting", IM_KEY, setting_words(record->params));
    im_cell_figure(table, IM_BOLD, record, im_capacity_per_second.key);
    if (!im_case_figure(record, im_capacity_per_second.key)) {
        im_cell_figure(table, IM_PLAIN, record, im_served_per_second.key);
    }
    im_cell_figure(table, IM_PLAIN, record, "mean");
    im_cell_figure(table, IM_PLAIN, record, "p50");
    im_cell_figure(table, IM_MINOR, record, "p90");
    im_cell_figure(table, IM_BOLD, record, "p99");
    im_cell_figure(table, IM_PLAIN, record, "peak");
    im_cell_figure(table, IM_MINOR, record, "load");
    im_table_cell(table, "requests", IM_DIM, "%lld",
                  (long long)im_json_int(record->details, "requests", 0));
    im_table_cell(table, "repeats", IM_MINOR, "%zu", record->repeat_count);
}

static void add_measured(const im_result *run, im_document *document)
{
    im_block *table = NULL;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (at.record->status == IM_STATUS_OK) {
            table =
                table ? table
                : at.record->stage_count
                    ? im_document_table(document, "Response times, measured under %s arrivals",
                                        im_json_text(at.group->details, "arrivals", ""))
                    : im_document_table(document, "Times of calls, measured with no instance idle");
            add_row(table, at.record, at.group, at.group->case_count > 1);
        }
    }
}

static void say_best(const im_case *record, const im_group *group, im_document *document)
{
    const im_figure *capacity = im_case_figure(record, im_capacity_per_second.key);
    const json_t *limit = json_array_get(json_object_get(group->details, "limits"), 0);
    const im_figure *latency = im_case_figure(record, im_json_text(limit, "figure", "p99"));
    char *setting = setting_words(record->params);
    bool named = group->case_count > 1
              && !im_str_equal(group->cases->subject, group->cases[group->case_count - 1].subject);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_GOOD, "best%s%s: %s%s",
                                     *group->label ? " at " : "", group->label,
                                     named ? record->subject : "", named ? ", " : "");
    const char *runtime = im_json_text(record->params, "runtime", NULL);
    im_block_say(line, IM_GOOD, "%s%s%s: %s/s", runtime ? runtime : "", runtime ? ", " : "",
                 setting, im_units_count(capacity->value).text);
    if (!isnan(capacity->low)) {
        im_block_say(line, IM_PLAIN, " (95%% interval %s to %s)",
                     im_units_count(capacity->low).text, im_units_count(capacity->high).text);
    }
    if (limit && latency) {
        char *value = im_phrase_figure(record, latency);
        im_block_say(line, IM_PLAIN, ", %s %s", latency->metric->key, value);
        free(value);
    }
    im_block_say(line, IM_PLAIN, "%s, %s", limit ? "" : " with no limit on latency",
                 im_units_bytes(record->peak_bytes).text);
    im_document_say(document, IM_SENTENCE, IM_PLAIN, "In your own code: %s.",
                    im_json_text(record->details, "advice", ""));
    free(setting);
}

static void say_verdict(const im_case *record, const im_group *group, im_document *document)
{
    static const char *const leads[] = {[IM_INCONCLUSIVE] = "is inconclusive:",
                                        [IM_SAME] = "is the same:",
                                        [IM_BETTER] = "is better:",
                                        [IM_WORSE] = "is worse:"};
    const im_figure *capacity = im_case_figure(record, im_capacity_per_second.key);
    if (!capacity) {
        im_say_verdict(im_document_add(document, IM_SENTENCE), record, group);
        return;
    }
    char *ratio = im_phrase_ratio(capacity->change.estimate, " the capacity", "95% interval ");
    im_document_say(document, IM_SENTENCE, im_verdict_style(capacity->change.verdict),
                    "%s against %s %s %s", record->name, im_group_reference(group)->name,
                    leads[capacity->change.verdict], ratio);
    free(ratio);
}

static void say_machines(const im_case *record, const im_group *group, im_document *document)
{
    const json_t *machines = json_object_get(record->details, "machines");
    if (!machines) {
        return;
    }
    bool named = group->case_count > 1;
    im_block *line = im_document_say(
        document, IM_SENTENCE, IM_BOLD, "%s%s%s/s needs %s%.0f machines like this one",
        named ? record->name : "", named ? ": " : "",
        im_units_count(im_json_number(record->params, "rate", NAN)).text,
        im_json_flag(machines, "within_limit") ? "" : "at least ",
        im_json_number(machines, "count", NAN));
    im_block_say(line, IM_PLAIN, ", at %s/s each%s",
                 im_units_count(im_json_number(machines, "per_second_each", NAN)).text,
                 im_json_flag(machines, "within_limit")
                     ? ", the least that its capacity was found to be"
                     : "; --limit gives the number that keeps a latency");
}

void im_capacity_present(const im_result *run, im_document *document)
{
    add_subjects(run->groups[0], document);
    add_survey(run, document);
    add_measured(run, document);
    document->place = IM_ANSWER;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (at.record->comparison.made) {
            say_verdict(at.record, at.group, document);
        }
    }
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        char *name = im_result_own_name(run, at.record);
        if (im_case_figure(at.record, im_capacity_per_second.key)
            && im_str_equal(name, im_json_text(at.group->details, "best", NULL))) {
            say_best(at.record, at.group, document);
        }
        say_machines(at.record, at.group, document);
        free(name);
    }
    im_block *charts = im_document_charts(
        document, "Latency against throughput",
        "Each line is a prediction for so many instances x threads, from a simulated queue with "
        "measured calls. The dot was measured.");
    for (im_case_cursor at = {0}; document->has_charts && im_result_next_case(run, &at);) {
        im_capacity_plot(at.record, at.group, charts);
    }
    document->place = IM_BODY;
}
