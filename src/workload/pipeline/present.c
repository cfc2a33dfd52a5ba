#include "workload/pipeline/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"
#include "present/plots.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NAMES_SHOWN = 3
};

static void add_candidate(im_block *table, const im_group *group, const im_case *record)
{
    size_t skip = strlen(group->label);
    bool repeats_label = im_str_starts(record->name, group->label) && record->name[skip] == ' ';
    bool chosen = im_str_equal(record->name, im_json_text(group->details, "chosen", NULL));
    im_table_text(table, "search", IM_KEY | IM_DITTO, group->label);
    im_table_text(table, "placement", IM_KEY | (chosen ? IM_BOLD : IM_PLAIN),
                  record->name + (repeats_label ? skip + 1 : 0));
    im_cell_figure(table, IM_BOLD, record, "p50");
    im_cell_figure(table, IM_PLAIN, record, "p90");
    im_cell_verdict(table, "against the first", IM_PLAIN, record, group);
    im_table_cell(table, "choice", IM_GOOD | IM_WORDS | IM_BARE, "%s%s", chosen ? "chosen: " : "",
                  chosen ? im_json_text(group->details, "reason", "") : "");
    im_cells_rest(table, record, NULL);
}

/* Of a list of names, or of objects that have one. */
static void add_names(im_buffer *out, const json_t *list)
{
    size_t count = json_array_size(list);
    size_t shown = count > MOST_NAMES_SHOWN + 1 ? MOST_NAMES_SHOWN : count;
    for (size_t i = 0; i < shown; i++) {
        const json_t *item = json_array_get(list, i);
        im_buffer_printf(out, "%s%s", i ? ", " : "",
                         json_is_string(item) ? json_string_value(item)
                                              : im_json_text(item, "name", "?"));
    }
    if (shown < count) {
        im_buffer_printf(out, " and %zu more", count - shown);
    }
}

static char *ports_of(const im_case *record)
{
    im_buffer out = {0};
    add_names(&out, json_object_get(record->details, "inputs"));
    im_buffer_puts(&out, out.size ? " -> " : "-> ");
    add_names(&out, json_object_get(record->details, "output_names"));
    return im_buffer_take(&out);
}

static char *placement_of(const im_case *record)
{
    const json_t *runtime = json_object_get(record->details, "runtime");
    int64_t threads = im_json_int(record->params, "threads", 1);
    im_buffer out = {0};
    im_buffer_puts(&out, im_json_text(record->params, "runtime", ""));
    im_buffer_separate(&out, ", ");
    im_buffer_puts(&out,
                   im_json_text(runtime, "device", im_json_text(record->params, "device", "")));
    im_phrase_nodes(&out, runtime);
    if (threads > 1) {
        im_buffer_printf(&out, ", %lld threads", (long long)threads);
    }
    return im_buffer_take(&out);
}

static double in_sequence_ns(const im_group *group, const char *name)
{
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *sequence = &group->cases[i];
        for (size_t j = 0; j < sequence->stage_count; j++) {
            if (im_str_equal(sequence->stages[j].name, name)) {
                return sequence->stages[j].summary.p50_ns;
            }
        }
    }
    return NAN;
}

static void add_stage(im_block *table, const im_case *record, const im_group *group)
{
    const im_summary *s = &record->summary;
    bool ok = record->status == IM_STATUS_OK;
    im_table_text(table, "stage", IM_KEY | IM_BOLD, record->name);
    im_table_take(table, "placement", IM_WORDS | IM_BARE, placement_of(record));
    im_cell_time(table, "load", IM_PLAIN, ok ? s->load_ns : NAN);
    im_cell_time(table, "min", IM_PLAIN, s->min_ns);
    im_cell_time(table, "p50", IM_BOLD, s->p50_ns);
    im_cell_time(table, "mean", IM_PLAIN, s->mean_ns);
    im_cell_time(table, "max", IM_PLAIN, s->max_ns);
    im_cell_figure(table, IM_PLAIN, record, "share");
    im_cell_time(table, "in sequence", IM_PLAIN, in_sequence_ns(group, record->name));
    im_table_take(table, "inputs -> outputs", (ok ? IM_DIM : IM_BAD) | IM_WORDS | IM_BARE,
                  ok ? ports_of(record) : im_str_copy(im_status_name(record->status)));
    if (ok) {
        im_cells_rest(table, record, NULL);
    }
}

static void add_gap(const json_t *gap, im_document *document)
{
    double gap_ns = 1e6 * im_json_number(gap, "ms", NAN);
    const im_ratio r = {im_json_number(gap, "ratio", NAN), im_json_number(gap, "low", NAN),
                        im_json_number(gap, "high", NAN)};
    if (isnan(gap_ns)) {
        return;
    }
    char *ratio = im_phrase_ratio(r, " the sum", "95% interval ");
    im_document_say(document, IM_SENTENCE, IM_PLAIN,
                    "Alone, its stages sum to %s, so the gap is %s%s%s%s.",
                    im_units_time(1e6 * im_json_number(gap, "sum_ms", NAN)).text,
                    gap_ns < 0 ? "-" : "+", im_units_time(fabs(gap_ns)).text,
                    isnan(r.low) ? "" : "; by repeat, ", isnan(r.low) ? "" : ratio);
    free(ratio);
}

static void add_sequence(const im_case *record, im_document *document)
{
    im_block *table = im_document_add(document, IM_TABLE);
    table->listed = true;
    im_table_text(table, "sequence", IM_KEY | IM_BOLD, record->name);
    im_cell_figure(table, IM_BOLD, record, "p50");
    for (const char *const *key = (const char *const[]){"p90", "p99", "load", "peak", NULL}; *key;
         key++) {
        im_cell_figure(table, IM_PLAIN, record, *key);
    }
    im_table_take(table, "calls", IM_DIM | IM_WORDS | IM_BARE, im_phrase_calls(record));
    im_cells_rest(table, record, NULL);
    add_gap(json_object_get(record->details, "gap"), document);
}

static void add_parts(const im_group *group, double sum_ns, im_document *document)
{
    im_block *stages = im_document_add(document, IM_TABLE);
    size_t ok = 0;
    size_t failed = 0;
    size_t sequences = 0;
    for (const im_case *record = group->cases; record < group->cases + group->case_count;
         record++) {
        if (im_str_equal(record->kind, "stage")) {
            add_stage(stages, record, group);
            ok += record->status == IM_STATUS_OK;
            failed += record->status != IM_STATUS_OK && record->status != IM_STATUS_SKIPPED;
        } else if (record->summary.sample_count) {
            add_sequence(record, document);
            sequences++;
        }
    }
    if (!sequences && sum_ns > 0) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN,
                        "The medians of the stages that ran sum to %s.",
                        im_units_time(sum_ns).text);
    }
    im_document_say(document, IM_SENTENCE, failed ? IM_BAD : IM_GOOD, "Stages: %zu OK, %zu failed",
                    ok, failed)
        ->place = IM_ANSWER;
}

void im_pipeline_present(const im_result *run, im_document *document)
{
    const json_t *summary = json_object_get(run->details, "pipeline");
    const im_group *parts = run->groups[run->group_count - 1];
    if (summary && !im_json_text(summary, "path", NULL)) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN,
                        "There is no manifest, so every model in %s is a stage, on its runtime's "
                        "default device unless --device names one.",
                        im_json_text(summary, "folder", "."));
    }
    im_block *search = im_document_add(document, IM_TABLE);
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (at.group != parts && at.group->case_count > 1) {
            add_candidate(search, at.group, at.record);
        }
    }
    add_parts(parts, 1e6 * im_json_number(summary, "sum_ms", 0), document);
    im_plot_ratios(run, document);
    im_plot_figure(parts, "share", "share of the sum of their p50s", 0,
                   im_document_charts(document, "Each stage alone", ""));
}
