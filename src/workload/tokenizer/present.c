#include "workload/tokenizer/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/plots.h"
#include "workload/tokenizer/group.h"

#include <math.h>

static int by_speed(const void *a, const void *b)
{
    double first = fmax(im_case_value(*(const im_case *const *)a, im_mb_per_second.key), 0);
    double second = fmax(im_case_value(*(const im_case *const *)b, im_mb_per_second.key), 0);
    return (first < second) - (first > second);
}

static void add_row(im_block *table, const im_case *record, const im_group *group)
{
    const char *const shown[] = {im_mb_per_second.key, im_first_pass_mb_per_second.key,
                                 im_tokens_per_second.key, NULL};
    double tokens = im_json_number(record->details, "tokens_produced", NAN);
    im_table_text(table, "tokenizer", IM_KEY, im_json_text(record->params, "implementation", ""));
    im_table_text(table, "replay MB/s", IM_BOLD,
                  im_units_number(im_case_value(record, shown[0])).text);
    im_table_text(table, "first pass", IM_BOLD,
                  im_units_number(im_case_value(record, shown[1])).text);
    im_cell_figure(table, IM_MINOR, record, shown[2]);
    im_table_take(table, "tokens", IM_PLAIN,
                  tokens < 1000 ? im_str_format("%.0f", tokens)
                                : im_str_copy(im_units_count(tokens).text));
    im_cell_figure(table, IM_PLAIN, record, "load");
    im_cell_figure(table, IM_PLAIN, record, "peak");
    im_table_text(table, "ids in", IM_DIM | IM_WORDS,
                  im_json_text(record->details, "result_type", ""));
    im_cell_verdict(table, "replay (95% interval)", IM_PLAIN, record, group);
    im_cells_rest(table, record, shown);
}

static void add_check(const im_case *record, im_document *document)
{
    const char *judge = im_json_text(record->details, "ids_checked_against", NULL);
    const json_t *against = json_object_get(record->details, "against_same_vocabulary");
    double ratio = im_json_number(against, "ratio", NAN);
    double low = im_json_number(against, "low", NAN);
    if (!judge || record->status != IM_STATUS_OK) {
        return;
    }
    im_block *line = im_document_say(document, IM_SENTENCE, IM_DIM, "%s gives the same ids as %s",
                                     im_json_text(record->params, "implementation", ""), judge);
    if (!isnan(ratio)) {
        im_block_say(line, IM_DIM, ", and replays at %sx its speed",
                     im_units_number(1 / ratio).text);
    }
    if (!isnan(low)) {
        im_block_say(line, IM_DIM, " (%s to %s)",
                     im_units_number(1 / im_json_number(against, "high", NAN)).text,
                     im_units_number(1 / low).text);
    }
}

static void add_text(const im_group *group, im_document *document)
{
    const json_t *details = group->cases->details;
    const im_case **ranking = im_alloc(group->case_count, sizeof(im_case *));
    for (size_t i = 0; i < group->case_count; i++) {
        ranking[i] = &group->cases[i];
    }
    qsort(ranking, group->case_count, sizeof(im_case *), by_speed);
    im_block_say(im_document_say(document, IM_HEADING, IM_BOLD, "%s", group->label), IM_DIM,
                 "   %s%s", im_units_bytes(im_json_number(details, "bytes_processed", NAN)).text,
                 im_json_flag(details, "repeated")
                     ? " of one short passage, so caches flatter even the first pass"
                     : "");
    im_block *table = im_document_add(document, IM_TABLE);
    for (size_t i = 0; i < group->case_count; i++) {
        add_row(table, ranking[i], group);
        add_check(&group->cases[i], document);
    }
    free(ranking);
}

void im_tokenizer_present(const im_result *run, im_document *document)
{
    im_block *charts = im_document_charts(document, "Tokenizer throughput", "");
    for (size_t i = 0; i < run->group_count; i++) {
        const im_group *group = run->groups[i];
        add_text(group, document);
        im_plot_figure(group, im_mb_per_second.key, "MB/s, once warm", 0, charts);
        im_plot_figure(group, im_first_pass_mb_per_second.key, "MB/s, on the first pass", 0,
                       charts);
    }
    im_present_verdicts(run, document);
}
