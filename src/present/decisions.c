#include "present/decisions.h"

#include "analysis/gate.h"
#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"

#include <math.h>

enum {
    MOST_PASSES_SHOWN = 8
};

static void add_change(im_block *table, const im_group *group)
{
    static const char verdict[] = "verdict (95% interval)";
    const im_case *old = group->cases;
    const im_case *new = &group->cases[group->case_count - 1];
    const json_t *apart = json_object_get(group->details, "apart");
    double machine = im_json_number(apart, "yardstick_ratio", NAN);
    im_table_text(table, "case", IM_KEY, group->label);
    im_cell_time(table, "old p50", IM_PLAIN, old->summary.p50_ns);
    im_cell_time(table, "new p50", IM_BOLD, new->summary.p50_ns);
    im_table_text(table, "old peak", IM_PLAIN, im_units_bytes(old->peak_bytes).text);
    im_table_text(table, "new peak", IM_PLAIN, im_units_bytes(new->peak_bytes).text);
    if (!isnan(machine)) {
        im_table_cell(table, "machine", IM_PLAIN, "%.0f%% %s",
                      100 * (fmax(machine, 1 / machine) - 1), machine < 1 ? "faster" : "slower");
    }
    if (new->status == IM_STATUS_OK && !new->comparison.made) {
        im_table_cell(table, verdict, IM_CAUTION | IM_WORDS | IM_BARE, "old: %s",
                      im_status_name(old->status));
    } else {
        im_cell_verdict(table, verdict, IM_PLAIN, new, group);
    }
    im_cell_outputs(table, IM_PLAIN, new);
}

static void add_figure_change(im_block *table, const im_group *group, const im_figure *figure)
{
    static const char *const words[] = {[IM_INCONCLUSIVE] = " the old, inconclusive",
                                        [IM_SAME] = " the old, same",
                                        [IM_FASTER] = " the old, better",
                                        [IM_SLOWER] = " the old, worse"};
    const im_figure *old = im_case_figure(group->cases, figure->metric->key);
    const im_comparison *change = &figure->change;
    im_table_text(table, "case", IM_KEY | IM_DITTO, group->label);
    im_table_text(table, "figure", IM_KEY, figure->metric->heading);
    im_table_take(table, "old", IM_PLAIN, old ? im_phrase_figure(group->cases, old) : NULL);
    im_table_take(table, "new", IM_BOLD,
                  im_phrase_figure(&group->cases[group->case_count - 1], figure));
    im_table_take(
        table, "change (95% interval)", im_verdict_style(change->verdict) | IM_WORDS | IM_BARE,
        change->made ? im_phrase_ratio(change->estimate, words[change->verdict], "") : NULL);
}

/* A workload's own figures follow the main table, and the rest is left to the appendix. */
static void add_details(const im_result *changes, im_document *document)
{
    im_block *own = im_document_add(document, IM_TABLE);
    document->place = IM_APPENDIX;
    im_block *common = im_document_table(document, "Every figure");
    im_block *inputs = im_document_add(document, IM_TABLE);
    document->place = IM_BODY;
    for (im_case_cursor at = {0}; im_result_next_case(changes, &at);) {
        const im_case *record = at.record;
        for (size_t i = 0; record != at.group->cases && i < record->figure_count; i++) {
            const im_figure *figure = &record->figures[i];
            add_figure_change(im_is_own_metric(figure->metric) ? own : common, at.group, figure);
        }
        im_table_text(inputs, "case", IM_KEY, record->name);
        im_cell_figure(inputs, IM_BOLD, record, "p50");
        im_cells_rest(inputs, record, NULL);
    }
}

static void add_unpaired(const json_t *old, const json_t *new, im_document *document)
{
    const json_t *sides[] = {old, new};
    im_block *table = NULL;
    for (size_t i = 0; i < IM_COUNT(sides); i++) {
        const json_t *names = json_object_get(sides[i], "unpaired");
        for (size_t j = 0; j < json_array_size(names); j++) {
            table = table ? table : im_document_table(document, "Cases on one side only");
            im_table_text(table, "case", IM_KEY, json_string_value(json_array_get(names, j)));
            im_table_text(table, "only in", IM_WORDS, im_json_text(sides[i], "file", ""));
        }
    }
}

void im_present_changes(const im_result *changes, im_document *document)
{
    const json_t *compare = json_object_get(changes->details, "compare");
    const json_t *old = json_object_get(compare, "old");
    const json_t *new = json_object_get(compare, "new");
    im_block *table = im_document_table(document, "From %s to %s", im_json_text(old, "file", ""),
                                        im_json_text(new, "file", ""));
    for (size_t i = 0; i < changes->group_count; i++) {
        add_change(table, changes->groups[i]);
    }
    if (changes->group_count) {
        add_details(changes, document);
    }
    im_document_say(
        document, IM_SENTENCE, IM_PLAIN, "%s",
        changes->group_count
            ? "The runs were not interleaved, so the verdicts allow for the machine's own change."
            : "They have no case in common; give cases the same --name in both runs.");
    add_unpaired(old, new, document);
    im_present_verdicts(changes, document);
}

static void add_fastest(const json_t *fastest, im_document *document)
{
    for (size_t i = 0; i < json_array_size(fastest); i++) {
        const char *name = im_json_text(json_array_get(fastest, i), "case", NULL);
        const char *close = im_json_text(json_array_get(fastest, i), "close", NULL);
        if (name) {
            im_block *line = im_document_say(document, IM_SENTENCE, IM_GOOD,
                                             "%s is the fastest that keeps the bounds", name);
            im_block_say(line, IM_PLAIN, "%s%s%s", close ? ", though " : "", close ? close : "",
                         close ? " may be as fast" : "");
        } else if (json_array_size(fastest) == 1) {
            im_document_say(document, IM_SENTENCE, IM_BAD, "No case is shown to keep the bounds");
        }
    }
}

void im_present_gate(const im_result *result, im_document *document)
{
    static const char *const titles[] = {"passed", "could not decide", "failed"};
    const json_t *checks = json_object_get(json_object_get(result->details, "gate"), "checks");
    size_t count = json_array_size(checks);
    if (!checks) {
        return;
    }
    document->place = IM_ANSWER;
    im_block *table =
        im_document_table(document, "The gate %s", titles[im_gate_outcome_of(checks)]);
    for (size_t i = 0; i < count; i++) {
        const json_t *check = json_array_get(checks, i);
        const char *outcome = im_json_text(check, "outcome", "");
        bool passed = im_str_equal(outcome, "passed");
        im_look style = passed ? IM_GOOD : im_str_equal(outcome, "failed") ? IM_BAD : IM_CAUTION;
        if (!passed || count <= MOST_PASSES_SHOWN) {
            im_table_text(table, "outcome", IM_KEY | style, outcome);
            im_table_text(table, "case", IM_KEY, im_json_text(check, "case", ""));
            im_table_text(table, "check", IM_WORDS | IM_BARE, im_json_text(check, "message", ""));
        }
    }
    if (table->row_count < count) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN, "%zu of %zu checks passed.",
                        count - table->row_count, count);
    } else if (count == 0) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN, "There was nothing to check.");
    }
    add_fastest(json_object_get(json_object_get(result->details, "gate"), "fastest"), document);
    document->place = IM_BODY;
}
