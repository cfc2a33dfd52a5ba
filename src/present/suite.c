#include "present/suite.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"
#include "result/sources.h"

enum {
    MOST_RUNS_IN_FULL = 4
};

/* Leaves only the first mention of each failure's message, and a count of the warnings. */
static void fold_runs(const im_result *result, size_t first, im_document *document)
{
    json_t *seen = json_object();
    for (size_t i = first; i < document->count; i++) {
        im_block *block = document->blocks[i];
        bool is_failure = block->kind == IM_SENTENCE && block->place == IM_BODY && block->span_count
                       && block->spans[0].style == IM_BAD;
        const char *message = is_failure ? block->spans[block->span_count - 1].text : NULL;
        block->place = is_failure && !json_object_get(seen, message) ? IM_BODY : IM_APPENDIX;
        json_object_set_new(seen, message, json_true());
    }
    json_decref(seen);
    size_t warned = 0;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        warned += json_array_size(at.record->warnings) > 0;
    }
    if (warned) {
        im_document_say(document, IM_SENTENCE, IM_CAUTION,
                        "%zu case%s warnings, which --export-html and --export-json keep.", warned,
                        warned == 1 ? " has" : "s have");
    }
}

/* A run that gave no result has one case, which only stands in for it. */
static char *case_name(const im_result *run, const im_case *record)
{
    return json_object_get(run->details, "error") ? im_str_copy("")
                                                  : im_result_own_name(run, record);
}

static void add_keys(im_block *table, const char *run, const char *name)
{
    if (*run) {
        im_table_text(table, "run", IM_KEY | IM_DITTO, run);
    }
    im_table_text(table, "case", IM_KEY, name);
}

static void add_rows(im_block *table, const im_result *run)
{
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        char *name = case_name(run, at.record);
        add_keys(table, im_json_text(run->details, "run", ""), name);
        im_cell_figure(table, IM_BOLD, at.record, im_statistics[im_group_statistic(at.group)].key);
        im_cell_verdict(table, "verdict", IM_PLAIN, at.record, at.group);
        im_cells_rest(table, at.record, NULL);
        free(name);
    }
}

/* [text, style] */
static json_t *cell_of(const im_case *record, const im_group *group)
{
    if (record->status != IM_STATUS_OK) {
        return json_pack("[s i]", im_status_name(record->status), im_status_style(record->status));
    }
    const im_metric *metric = &im_statistics[im_group_statistic(group)];
    char *verdict = record->comparison.made ? im_phrase_short_verdict(record, group) : NULL;
    json_t *cell =
        json_pack("[s++ i]", im_metric_label(metric, im_case_value(record, metric->key)).text,
                  verdict ? ", " : "", verdict ? verdict : "",
                  verdict ? im_verdict_style(record->comparison.verdict) : IM_PLAIN);
    free(verdict);
    return cell;
}

/* `cases` leads from a case's name to its cell at each site. */
static void add_side_by_side(im_block *table, const char *run, json_t *cases, json_t *sites)
{
    const json_t *lost = json_object_get(cases, "");
    const char *name = NULL;
    json_t *cells = NULL;
    json_object_foreach (cases, name, cells) {
        if (cells == lost && json_object_size(cases) > 1) {
            continue;
        }
        add_keys(table, run, name);
        for (void *at = json_object_iter(sites); at; at = json_object_iter_next(sites, at)) {
            const char *site = json_object_iter_key(at);
            const json_t *cell = json_object_get(cells, site);
            cell = cell ? cell : json_object_get(lost, site);
            im_table_text(table, site,
                          IM_WORDS | (unsigned)json_integer_value(json_array_get(cell, 1)),
                          json_string_value(json_array_get(cell, 0)));
        }
    }
}

static void add_sites(const im_result *result, json_t *sites, im_document *document)
{
    json_t *runs = json_object();
    im_result run = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        json_t *cases = im_json_child_object(runs, im_json_text(run.details, "run", ""));
        for (im_case_cursor at = {0}; im_result_next_case(&run, &at);) {
            char *name = case_name(&run, at.record);
            json_object_set_new(im_json_child_object(cases, name),
                                im_json_text(run.details, "on", "local"),
                                cell_of(at.record, at.group));
            free(name);
        }
    }
    im_block *table = im_document_table(document, "The time of a call on each machine");
    const char *name = NULL;
    json_t *cases = NULL;
    json_object_foreach (runs, name, cases) {
        add_side_by_side(table, name, cases, sites);
    }
    json_decref(runs);
}

static void add_tally(const im_result *result, im_document *document)
{
    const json_t *sources = json_object_get(result->details, "sources");
    int64_t reused = im_json_int(json_object_get(result->details, "suite"), "reused", 0);
    size_t count = json_array_size(sources);
    size_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        lost += json_object_get(json_array_get(sources, i), "error") != NULL;
    }
    im_block *line = im_document_say(document, IM_SENTENCE, lost ? IM_BAD : IM_PLAIN,
                                     "%zu of %zu run%s gave a result.", count - lost, count,
                                     count == 1 ? "" : "s");
    if (result->interrupted) {
        im_block_say(line, IM_CAUTION, " The suite was interrupted.");
    }
    if (reused) {
        im_block_say(line, IM_CAUTION, " %lld %s saved earlier; --fresh measures all again.",
                     (long long)reused, reused == 1 ? "was" : "were");
    }
}

void im_present_suite(const im_result *result, size_t first, im_document *document)
{
    if (!json_object_get(result->details, "suite")) {
        return;
    }
    if (json_array_size(json_object_get(result->details, "sources")) > MOST_RUNS_IN_FULL) {
        fold_runs(result, first, document);
    }
    json_t *sites = json_object();
    im_result run = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        json_object_set_new(sites, im_json_text(run.details, "on", "local"), json_true());
    }
    document->place = IM_ANSWER;
    if (json_object_size(sites) > 1) {
        add_sites(result, sites, document);
    } else {
        im_block *table = im_document_table(document, "All runs");
        for (size_t next = 0; im_result_next_part(result, &next, &run);) {
            add_rows(table, &run);
        }
    }
    add_tally(result, document);
    document->place = IM_BODY;
    json_decref(sites);
}
