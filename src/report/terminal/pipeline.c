/* A pipeline: the search for placements if there was one, each stage, and the sequence. */
#include "report/terminal/terminal.h"

#include "analysis/analysis.h"
#include "base/str.h"
#include "report/phrases.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NAMES_SHOWN = 3
};

static bool is_kind(const im_case *record, const char *kind)
{
    return im_str_equal(record->kind, kind);
}

static void add_headings(im_table *table, const char *const *headings)
{
    for (size_t i = 0; i < table->columns; i++) {
        im_table_cell(table, IM_DIM, "%s", headings[i]);
    }
}

static void add_time(im_table *table, im_style style, double ns)
{
    im_table_cell(table, style, "%s", isnan(ns) ? "" : im_units_time(ns).text);
}

static void add_phrase(im_table *table, im_style style, im_buffer *phrase)
{
    im_table_cell(table, style, "%s", im_buffer_text(phrase));
    im_buffer_free(phrase);
}

static void add_candidate(im_table *table, const im_group *group, const im_case *record)
{
    size_t skip = strlen(group->label);
    bool repeats_label = im_str_starts(record->name, group->label) && record->name[skip] == ' ';
    bool chosen = im_str_equal(record->name, im_json_text(group->details, "chosen", NULL));
    im_buffer phrase = {0};
    im_table_cell(table, IM_PLAIN, "%s", record == group->cases ? group->label : "");
    im_table_cell(table, chosen ? IM_BOLD : IM_PLAIN, "%s",
                  record->name + (repeats_label ? skip + 1 : 0));
    add_time(table, IM_BOLD, record->summary.p50_ns);
    add_time(table, IM_PLAIN, record->summary.p90_ns);
    if (record->status != IM_STATUS_OK) {
        im_buffer_puts(&phrase, im_status_name(record->status));
    } else if (record->comparison.made) {
        im_phrase_short_verdict(&phrase, &record->comparison);
    }
    add_phrase(table, record->status == IM_STATUS_OK ? IM_PLAIN : IM_BAD, &phrase);
    im_table_cell(table, IM_GOOD, "%s%s", chosen ? "chosen: " : "",
                  chosen ? im_json_text(group->details, "reason", "") : "");
}

static void print_search(const im_result *result, const im_screen *screen)
{
    static const char *const headings[] = {"search", "", "p50", "p90", "against the first", ""};
    im_table table = {.columns = IM_COUNT(headings), .left_aligned = 3U | 3U << 4};
    add_headings(&table, headings);
    for (size_t i = 0; i + 1 < result->group_count; i++) {
        const im_group *group = result->groups[i];
        for (size_t j = 0; group->case_count > 1 && j < group->case_count; j++) {
            add_candidate(&table, group, &group->cases[j]);
        }
    }
    im_table_print(&table, screen);
    im_screen_line(screen);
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

static void add_placement(im_buffer *out, const im_case *record)
{
    const json_t *runtime = json_object_get(record->details, "runtime");
    int64_t threads = im_json_int(record->params, "threads", 1);
    im_buffer_puts(out,
                   im_json_text(runtime, "device", im_json_text(record->params, "device", "")));
    im_phrase_nodes(out, record);
    if (threads > 1) {
        im_buffer_printf(out, ", %lld threads", (long long)threads);
    }
}

static const im_case *sequence_of(const im_group *group)
{
    for (size_t i = 0; i < group->case_count; i++) {
        if (is_kind(&group->cases[i], "sequence")) {
            return group->cases[i].summary.sample_count ? &group->cases[i] : NULL;
        }
    }
    return NULL;
}

static double in_sequence_ns(const im_case *sequence, const char *name)
{
    for (size_t i = 0; sequence && i < sequence->stage_count; i++) {
        if (im_str_equal(sequence->stages[i].name, name)) {
            return sequence->stages[i].summary.p50_ns;
        }
    }
    return NAN;
}

static void add_stage(im_table *table, const im_case *record, const im_case *sequence)
{
    const im_summary *s = &record->summary;
    bool ok = record->status == IM_STATUS_OK;
    double share = im_json_number(record->details, "share", NAN);
    im_buffer phrase = {0};
    im_table_cell(table, IM_BOLD, "%s", record->name);
    add_placement(&phrase, record);
    add_phrase(table, IM_PLAIN, &phrase);
    add_time(table, IM_PLAIN, ok ? s->load_ns : NAN);
    add_time(table, IM_PLAIN, s->min_ns);
    add_time(table, IM_BOLD, s->p50_ns);
    add_time(table, IM_PLAIN, s->mean_ns);
    add_time(table, IM_PLAIN, s->max_ns);
    if (!isnan(share)) {
        im_buffer_printf(&phrase, "%.1f%%", 100 * share);
    }
    add_phrase(table, IM_PLAIN, &phrase);
    add_time(table, IM_PLAIN, in_sequence_ns(sequence, record->name));
    if (ok) {
        add_names(&phrase, json_object_get(record->details, "inputs"));
        im_buffer_puts(&phrase, phrase.size ? " -> " : "-> ");
        add_names(&phrase, json_object_get(record->details, "output_names"));
    } else {
        im_buffer_puts(&phrase, im_status_name(record->status));
    }
    add_phrase(table, ok ? IM_DIM : IM_BAD, &phrase);
}

static void print_stages(const im_group *group, const im_screen *screen)
{
    static const char *const headings[] = {
        "stage", "placement", "load",  "min",         "p50",
        "mean",  "max",       "share", "in sequence", "inputs -> outputs"};
    im_table table = {.columns = IM_COUNT(headings), .left_aligned = 3U | 1U << 9};
    add_headings(&table, headings);
    for (size_t i = 0; i < group->case_count; i++) {
        if (is_kind(&group->cases[i], "stage")) {
            add_stage(&table, &group->cases[i], sequence_of(group));
        }
    }
    im_table_print(&table, screen);
    im_screen_line(screen);
}

static void print_sequence(const im_case *record, const im_screen *screen)
{
    const im_summary *s = &record->summary;
    im_screen_print(screen, IM_BOLD, "%s   p50 %s", record->name, im_units_time(s->p50_ns).text);
    im_screen_print(screen, IM_PLAIN, "   p90 %s   p99 %s   load %s   peak %s   ",
                    im_phrase_percentile(s, 0.9, s->p90_ns).text,
                    im_phrase_percentile(s, 0.99, s->p99_ns).text, im_units_time(s->load_ns).text,
                    im_units_bytes(record->peak_bytes).text);
    im_screen_print(screen, IM_DIM, "%zu call%s", s->sample_count, s->sample_count == 1 ? "" : "s");
    im_screen_line(screen);
    im_buffer gap = {0};
    im_phrase_gap(&gap, record);
    if (gap.size) {
        im_screen_print(screen, IM_PLAIN, "  ");
        im_screen_phrase(screen, IM_PLAIN, &gap);
        im_screen_line(screen);
    }
}

static void print_totals(const im_group *group, const json_t *summary, const im_screen *screen)
{
    double sum_ns = 1e6 * im_json_number(summary, "sum_ms", 0);
    const im_case *sequence = sequence_of(group);
    if (!sequence && sum_ns > 0) {
        im_screen_print(screen, IM_PLAIN, "The medians of the stages that ran sum to %s.",
                        im_units_time(sum_ns).text);
        im_screen_line(screen);
    }
    bool weak = false;
    for (const im_case *record = sequence; record && record < group->cases + group->case_count;
         record++) {
        if (record->summary.sample_count) {
            print_sequence(record, screen);
            weak |= !im_summary_supports(&record->summary, 0.99);
        }
    }
    if (weak) {
        im_screen_print(screen, IM_DIM, IM_WEAK_MARK " too few calls for this percentile");
        im_screen_line(screen);
    }
}

void im_terminal_pipeline(const im_result *result, const im_screen *screen)
{
    const json_t *summary = json_object_get(result->details, "pipeline");
    const im_group *group = result->groups[result->group_count - 1];
    if (summary && !im_json_text(summary, "path", NULL)) {
        im_screen_print(screen, IM_PLAIN,
                        "There is no manifest, so every model in %s is a stage, on its runtime's "
                        "default device unless --device names one.",
                        im_json_text(summary, "folder", "."));
        im_screen_line(screen);
        im_screen_line(screen);
    }
    if (result->group_count > 1) {
        print_search(result, screen);
    }
    print_stages(group, screen);
    print_totals(group, summary, screen);
}

void im_terminal_stage_count(const im_result *result, const im_screen *screen)
{
    const im_group *group = result->groups[result->group_count - 1];
    size_t ok = 0;
    size_t failed = 0;
    for (size_t i = 0; i < group->case_count; i++) {
        im_status status = group->cases[i].status;
        if (is_kind(&group->cases[i], "stage") && status != IM_STATUS_SKIPPED) {
            *(status == IM_STATUS_OK ? &ok : &failed) += 1;
        }
    }
    im_screen_print(screen, failed ? IM_BAD : IM_GOOD, "Stages: %zu OK, %zu failed", ok, failed);
    im_screen_line(screen);
}
