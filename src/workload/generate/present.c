#include "workload/generate/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"
#include "present/plots.h"
#include "workload/generate/metrics.h"
#include "workload/model/speech/speech.h"

#include <math.h>

static long long count_of(const im_case *record, const char *key)
{
    return (long long)im_json_int(record->params, key, 0);
}

/* What all of a run's groups have in common. */
static void add_work(const im_result *run, im_document *document)
{
    const im_group *group = run->groups[0];
    const im_case *first = im_group_reference(group) ? im_group_reference(group) : group->cases;
    double seconds = im_json_number(first->details, "audio_seconds", NAN);
    bool real = json_object_get(first->details, "generated_ids");
    im_block *line = im_document_say(document, IM_SENTENCE, IM_DIM, "%lld new token%s after ",
                                     count_of(first, "new_tokens"),
                                     count_of(first, "new_tokens") == 1 ? "" : "s");
    if (!isnan(seconds)) {
        im_block_say(line, IM_DIM, "%s s of audio", im_units_number(seconds).text);
    } else if (im_axes_find(&group->axes, "prompt_tokens")) {
        im_block_say(line, IM_DIM, "each prompt");
    } else {
        im_block_say(line, IM_DIM, "a prompt of %lld", count_of(first, "prompt_tokens"));
    }
    if (count_of(first, "depth") && !im_axes_find(&group->axes, "depth")) {
        im_block_say(line, IM_DIM, " at depth %lld", count_of(first, "depth"));
    }
    im_block_say(line, IM_DIM, real ? ", chosen greedily" : ", all random");
}

static void add_name(im_block *table, const im_case_cursor *at)
{
    im_table_text(table, "at", IM_KEY | IM_DITTO, at->group->label);
    im_table_cell(table, "case", IM_KEY, "%.*s", im_short_name_length(at->record, at->group),
                  at->record->name);
}

static void add_row(im_block *table, const im_case_cursor *at)
{
    const char *const shown[] = {im_ttft.key,
                                 im_prefill_rate.key,
                                 im_decode_rate.key,
                                 im_token_p99.key,
                                 im_real_time_factor.key,
                                 im_bandwidth_share.key,
                                 im_cache_size.key,
                                 "peak",
                                 NULL};
    add_name(table, at);
    for (const char *const *key = shown; *key; key++) {
        im_cell_figure(table, *key == im_decode_rate.key ? IM_BOLD : IM_PLAIN, at->record, *key);
    }
    if (at->record->status != IM_STATUS_OK) {
        im_cell_verdict(table, "status", IM_PLAIN, at->record, at->group);
    }
    im_cells_rest(table, at->record, shown);
}

/* Of the case's speed over the reference's, whichever way the figure runs. */
static void add_ratio(im_block *table, const char *heading, const im_case *record,
                      const im_metric *metric)
{
    const im_figure *figure = im_case_figure(record, metric->key);
    static const char *const words[] = {[IM_INCONCLUSIVE] = " inconclusive",
                                        [IM_SAME] = " same",
                                        [IM_BETTER] = " faster",
                                        [IM_WORSE] = " slower"};
    if (figure && figure->change.made) {
        im_comparison change = figure->change;
        bool inverse = (metric->better == IM_LOWER_IS_BETTER) != (change.verdict == IM_WORSE);
        im_table_take(table, heading, IM_WORDS | im_verdict_style(change.verdict),
                      im_phrase_ratio(inverse ? im_ratio_inverse(change.estimate) : change.estimate,
                                      words[change.verdict], ""));
    }
}

static void add_ratios(const im_result *run, im_document *document)
{
    im_block *table = NULL;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (at.record->comparison.made) {
            const im_case *reference = im_group_reference(at.group);
            table = table ? table
                          : im_document_table(document, "Speed against %.*s (95%% intervals)",
                                              im_short_name_length(reference, at.group),
                                              reference->name);
            add_name(table, &at);
            add_ratio(table, "first token", at.record, &im_ttft);
            add_ratio(table, "decoding", at.record, &im_decode_rate);
        }
    }
}

static size_t common_start(const json_t *ours, const json_t *theirs)
{
    size_t count = 0;
    while (json_equal(json_array_get(ours, count), json_array_get(theirs, count))) {
        count++;
    }
    return count;
}

static void add_text(const im_case *record, const im_case *first, const im_group *group,
                     im_document *document)
{
    const json_t *ids = json_object_get(record->details, "generated_ids");
    const json_t *theirs = json_object_get(first->details, "generated_ids");
    const char *text = im_json_text(record->details, "generated_text", NULL);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_BOLD, "%.*s",
                                     im_short_name_length(record, group), record->name);
    if (record != first && json_equal(ids, theirs)) {
        im_block_say(line, IM_DIM, " chooses the same tokens");
        return;
    }
    if (record != first) {
        im_block_say(line, IM_DIM, " chooses other tokens from number %zu on, and",
                     common_start(ids, theirs) + 1);
    }
    if (text) {
        im_block_say(line, IM_DIM, " writes:");
        im_block_say(line, IM_LINES, "\n%s", text);
    } else {
        im_block_say(line, IM_DIM, " gives %zu ids, which no tokenizer decoded; see --export-json",
                     json_array_size(ids));
    }
}

/* A runtime and a text are those of every group. */
static void add_notes(const im_group *group, im_document *document)
{
    const im_case *end = group->cases + group->case_count;
    for (const im_case *record = group->cases; record < end; record++) {
        char *runtime = im_phrase_runtime(record->details, record->params);
        double gb_per_second = im_json_number(record->details, "memory_gb_per_second", NAN);
        im_block *line =
            *runtime ? im_document_say(document, IM_SENTENCE, IM_DIM, "%.*s: %s",
                                       im_short_name_length(record, group), record->name, runtime)
                     : NULL;
        if (line && !isnan(gb_per_second)) {
            im_block_say(line, IM_DIM, "; memory gives %s GB/s",
                         im_units_number(gb_per_second).text);
        }
        free(runtime);
    }
    for (const im_case *record = group->cases; record < end; record++) {
        if (json_object_get(record->details, "generated_ids")) {
            add_text(record, group->cases, group, document);
        }
    }
}

static void say_figure(im_block *line, const char *lead, const im_figure *figure, const char *unit)
{
    const im_metric *metric = figure->metric;
    im_block_say(line, IM_BOLD, "%s%s%s", lead, im_metric_label(metric, figure->value).text, unit);
    if (!isnan(figure->low)) {
        im_block_say(line, IM_PLAIN, " (%s to %s)", im_metric_label(metric, figure->low).text,
                     im_metric_label(metric, figure->high).text);
    }
}

static void add_lone_answer(const im_case *record, im_document *document)
{
    const im_figure *first = im_case_figure(record, im_ttft.key);
    const im_figure *rate = im_case_figure(record, im_decode_rate.key);
    if (first) {
        im_block *line = im_document_add(document, IM_SENTENCE);
        line->place = IM_ANSWER;
        say_figure(line, "The first token takes ", first, "");
        if (rate) {
            say_figure(line, ", then come ", rate, " a second");
        }
    }
}

void im_generate_present(const im_result *run, im_document *document)
{
    add_work(run, document);
    im_block *table = im_document_add(document, IM_TABLE);
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        add_row(table, &at);
    }
    add_notes(run->groups[0], document);
    add_ratios(run, document);
    im_block *charts = im_document_charts(document, "Generation", "");
    for (size_t i = 0; i < run->group_count && run->groups[i]->case_count > 1; i++) {
        im_plot_figure(run->groups[i], im_ttft.key, "time to the first token", 0, charts);
        im_plot_figure(run->groups[i], im_decode_rate.key, "decoded tokens a second", 0, charts);
    }
    if (im_result_case_count(run) == 1) {
        add_lone_answer(run->groups[0]->cases, document);
    }
    im_present_verdicts(run, document);
}
