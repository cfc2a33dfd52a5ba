#include "present/cases.h"

#include "base/str.h"
#include "present/phrases.h"
#include "present/plots.h"
#include "quality/frontier.h"

#include <math.h>
#include <string.h>

enum {
    /* More of these read better as rows of a grid. */
    MOST_LISTED = 3,
    MOST_SENTENCES = 3,
};

void im_cell_time(im_block *table, const char *heading, unsigned look, double ns)
{
    im_table_text(table, heading, look, isnan(ns) ? NULL : im_units_time(ns).text);
}

void im_cell_figure(im_block *table, unsigned look, const im_case *record, const char *key)
{
    const im_figure *figure = im_case_figure(record, key);
    if (figure) {
        im_table_take(table, figure->metric->heading, look, im_phrase_figure(record, figure));
    }
}

void im_cell_verdict(im_block *table, const char *heading, unsigned look, const im_case *record,
                     const im_group *group)
{
    look |= IM_WORDS | IM_BARE;
    if (record->status != IM_STATUS_OK) {
        im_table_text(table, heading, look | im_status_style(record->status),
                      im_status_name(record->status));
    } else if (record->comparison.made) {
        im_table_take(table, heading, look | im_verdict_style(record->comparison.verdict),
                      im_phrase_short_verdict(record, group));
    } else if (group->case_count > 1 && group->relation != IM_PARTS
               && record == im_group_reference(group)) {
        im_table_text(table, heading, look | IM_DIM, "reference");
    }
}

void im_cell_outputs(im_block *table, unsigned look, const im_case *record)
{
    if (record->outputs.compared && record->comparison.made) {
        im_table_text(table, "outputs", look | IM_WORDS,
                      record->outputs.agree ? "agree" : "differ");
    }
}

static void add_own_figures(im_block *table, const im_case *record, const char *const *omitted)
{
    for (size_t i = 0; i < record->figure_count; i++) {
        const im_metric *metric = record->figures[i].metric;
        bool wanted = im_is_own_metric(metric) && !im_is_quality_metric(metric);
        for (const char *const *key = omitted; key && *key; key++) {
            wanted = wanted && !im_str_equal(*key, metric->key);
        }
        if (wanted) {
            im_cell_figure(table, IM_PLAIN, record, metric->key);
        }
    }
}

static void add_compile_time(im_block *table, const im_case *record, unsigned look)
{
    const json_t *compile = json_object_get(record->details, "compile");
    if (compile) {
        im_table_cell(table, "compile", look, "%s%s",
                      im_units_time(1e6 * im_json_number(compile, "ms", NAN)).text,
                      im_json_flag(compile, "cached") ? " (cached)" : "");
    }
}

/* `usual` is the look of the figures that most readers want, and `aside` that of the others. */
static void add_cells(im_block *table, const im_case *record, unsigned usual, unsigned aside,
                      const char *const *omitted)
{
    const unsigned context = aside | IM_DIM | IM_WORDS | IM_BARE;
    const json_t *artifact = json_object_get(record->details, "artifact");
    double bytes = im_case_file_bytes(record);
    double rate = im_case_value(record, im_examples_per_second.key);
    /* Where runtimes are compared, each one's threads and precision belong beside its figures. */
    im_table_take(table, "runtime",
                  im_axes_find(&record->axes, "runtime") ? (context & ~aside) | usual : context,
                  im_phrase_runtime(record->details, record->params));
    im_table_take(table, "inputs", context | IM_NEW_LINE, im_phrase_inputs(record));
    im_cell_figure(table, usual | IM_BOLD | IM_NEW_LINE, record, "p50");
    im_cell_figure(table, usual, record, "p90");
    im_cell_figure(table, usual, record, "p99");
    im_table_take(table, "rate", usual | IM_BARE,
                  isnan(rate) ? NULL : im_str_format("%s/s", im_units_count(rate).text));
    add_own_figures(table, record, omitted);
    im_cell_time(table, "CPU", aside, record->cpu_ns_per_call);
    im_table_take(table, "calls", context, im_phrase_calls(record));
    im_cell_time(table, "import", aside | IM_NEW_LINE, record->summary.import_ns);
    im_cell_figure(table, usual, record, "load");
    add_compile_time(table, record, usual);
    im_cell_figure(table, usual, record, "first");
    im_cell_figure(table, usual, record, "peak");
    im_table_text(table, "file", aside, isnan(bytes) ? NULL : im_units_bytes(bytes).text);
    im_table_cell(table, "sha256", IM_MINOR, "%.12s", im_json_text(artifact, "sha256", ""));
}

void im_cells_rest(im_block *table, const im_case *record, const char *const *omitted)
{
    add_cells(table, record, IM_MINOR, IM_MINOR, omitted);
}

static bool has_one_subject(const im_result *run)
{
    bool one = true;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        one = one && (at.record->axes.count || at.group->axes.count)
           && im_str_starts(at.record->name, run->groups[0]->cases->subject)
           && im_str_equal(at.record->subject, run->groups[0]->cases->subject);
    }
    return one;
}

/* A grid has no room for runtimes and inputs, so the first case's stand for all. */
static void add_first_row(const im_case *first, im_document *document)
{
    char *runtime = im_phrase_runtime(first->details, first->params);
    char *inputs = im_phrase_inputs(first);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_DIM, "First row: ");
    im_block_say(line, IM_BOLD, "%s", first->name);
    im_block_say(line, IM_DIM, "   %s", runtime);
    im_block_say(line, IM_DIM | IM_LINES, "%s%s", *inputs ? "\n" : "", inputs);
    free(runtime);
    free(inputs);
}

static void add_grid(const im_result *run, im_document *document)
{
    add_first_row(run->groups[0]->cases, document);
    im_block *table = im_document_add(document, IM_TABLE);
    int skip = has_one_subject(run) ? (int)strlen(run->groups[0]->cases->subject) : 0;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        const im_case *record = at.record;
        int start = skip + (skip && record->name[skip] == ' ');
        int length = im_short_name_length(record, at.group) - start;
        im_table_text(table, "at", IM_KEY | IM_DITTO, at.group->label);
        im_table_cell(table, "case", IM_KEY, "%.*s", IM_MAX(length, 0), record->name + start);
        add_cells(table, record, IM_PLAIN, IM_MINOR, NULL);
        if (record->calls_per_sample > 1) {
            im_table_cell(table, "batched", IM_DIM, "by %zu", record->calls_per_sample);
        }
        im_cell_verdict(table, "verdict (95% interval)", IM_PLAIN, record, at.group);
        im_cell_outputs(table, IM_PLAIN, record);
    }
}

static void add_list(const im_group *group, im_document *document)
{
    im_block *table = im_document_add(document, IM_TABLE);
    table->listed = true;
    for (const im_case *record = group->cases; record < group->cases + group->case_count;
         record++) {
        if (record->summary.sample_count) {
            im_table_text(table, "case", IM_KEY | IM_BOLD, record->name);
            add_cells(table, record, IM_PLAIN, IM_FOLDED, NULL);
            im_cell_verdict(table, "verdict (95% interval)", IM_QUIET, record, group);
        }
    }
}

void im_present_cases(const im_result *run, im_document *document)
{
    if (run->group_count == 1 && run->groups[0]->case_count <= MOST_LISTED) {
        add_list(run->groups[0], document);
    } else {
        add_grid(run, document);
    }
    im_present_verdicts(run, document);
}

static void add_stage(im_block *table, const im_case *record, const im_stage *stage, bool named)
{
    const im_summary *s = &stage->summary;
    im_table_text(table, "case", IM_KEY | IM_DITTO, named ? record->name : NULL);
    im_table_text(table, "stage", IM_KEY, stage->name);
    im_cell_time(table, "p50", IM_BOLD, s->p50_ns);
    im_table_text(table, "p90", IM_PLAIN, im_phrase_percentile(s, 0.9, s->p90_ns).text);
    im_table_text(table, "p99", IM_PLAIN, im_phrase_percentile(s, 0.99, s->p99_ns).text);
    im_table_cell(table, "share", IM_PLAIN, "%.0f%%", 100 * s->mean_ns / record->summary.mean_ns);
    im_cell_time(table, "load", IM_PLAIN, s->load_ns);
    im_table_take(table, "runtime", IM_DIM | IM_WORDS | IM_BARE,
                  im_phrase_runtime(stage->details, NULL));
}

void im_present_stages(const im_result *run, im_document *document)
{
    const im_case *last = NULL;
    size_t staged = 0;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (at.record->stage_count && at.record->summary.sample_count) {
            last = at.record;
            staged++;
        }
    }
    if (!last) {
        return;
    }
    im_plot_stages(run, document);
    /* Parts have had a table of their own. */
    bool parts = run->groups[run->group_count - 1]->relation == IM_PARTS;
    document->place = staged > MOST_LISTED || parts ? IM_APPENDIX : IM_BODY;
    im_document_say(document, IM_HEADING, IM_BOLD, "Stages of %s",
                    staged > 1 ? "each call" : last->name);
    im_block *table = im_document_add(document, IM_TABLE);
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        for (size_t i = 0; at.record->summary.sample_count && i < at.record->stage_count; i++) {
            add_stage(table, at.record, &at.record->stages[i], staged > 1);
        }
    }
    document->place = IM_BODY;
}

void im_present_verdicts(const im_result *run, im_document *document)
{
    size_t count = 0;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        count += at.record->comparison.made;
    }
    document->place = IM_ANSWER;
    for (im_case_cursor at = {0}; count <= MOST_SENTENCES && im_result_next_case(run, &at);) {
        if (at.record->comparison.made) {
            im_say_verdict(im_document_add(document, IM_SENTENCE), at.record, at.group);
        }
    }
    im_plot_ratios(run, document);
    document->place = IM_BODY;
}
