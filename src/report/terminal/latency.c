/* Latency as a few lines for each case, or as a table. */
#include "report/terminal/terminal.h"

#include "analysis/analysis.h"
#include "base/str.h"
#include "report/phrases.h"
#include "report/sections/sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BLOCKS = 3
};

static bool has_figures(const im_case *record)
{
    return record->summary.sample_count > 0;
}

static void print_stages(const im_case *record, const im_screen *screen)
{
    for (size_t i = 0; i < record->stage_count; i++) {
        const im_stage *stage = &record->stages[i];
        im_screen_print(screen, IM_PLAIN, "%s%s %s (%.0f%%)", i ? " + " : "  ", stage->name,
                        im_units_time(stage->summary.p50_ns).text,
                        100 * stage->summary.mean_ns / record->summary.mean_ns);
    }
    double factor = im_json_number(record->details, "real_time_factor", NAN);
    if (!isnan(factor)) {
        im_screen_print(screen, IM_PLAIN, "  real-time factor %.3g", factor);
    }
    if (record->stage_count || !isnan(factor)) {
        im_screen_line(screen);
    }
}

static void print_figures(const im_case *record, const im_screen *screen)
{
    const im_summary *s = &record->summary;
    double rate = im_json_number(record->details, "examples_per_second", NAN);
    im_screen_print(screen, IM_BOLD, "  p50 %s", im_units_time(s->p50_ns).text);
    im_screen_print(screen, IM_PLAIN, "   p90 %s   p99 %s   %s/s   CPU %s   ",
                    im_phrase_percentile(s, 0.9, s->p90_ns).text,
                    im_phrase_percentile(s, 0.99, s->p99_ns).text, im_units_count(rate).text,
                    im_units_time(record->cpu_ns_per_call).text);
    im_screen_print(screen, IM_DIM, "%zu %s", s->sample_count,
                    record->calls_per_sample > 1 ? "batches"
                    : s->sample_count == 1       ? "call"
                                                 : "calls");
    if (record->calls_per_sample > 1) {
        im_screen_print(screen, IM_DIM, " of %zu calls", record->calls_per_sample);
    }
    im_screen_print(screen, IM_DIM, " in %zu process%s", record->repeat_count,
                    record->repeat_count == 1 ? "" : "es");
    im_screen_line(screen);
    print_stages(record, screen);

    im_screen_print(screen, IM_PLAIN, "  import %s   load %s   first call %s   peak %s",
                    im_units_time(s->import_ns).text, im_units_time(s->load_ns).text,
                    im_units_time(s->first_call_ns).text, im_units_bytes(record->peak_bytes).text);
    double bytes = im_json_number(json_object_get(record->details, "artifact"), "bytes", NAN);
    if (!isnan(bytes)) {
        im_screen_print(screen, IM_PLAIN, "   file %s", im_units_bytes(bytes).text);
    }
    im_screen_line(screen);
}

static void print_heading(const im_case *record, const char *title, const im_screen *screen)
{
    im_buffer phrase = {0};
    im_screen_print(screen, IM_BOLD, "%s", title);
    im_screen_print(screen, IM_PLAIN, "   ");
    im_phrase_runtime(&phrase, record);
    im_screen_phrase(screen, IM_DIM, &phrase);
    im_screen_line(screen);
    im_phrase_inputs(&phrase, record);
    if (phrase.size) {
        im_screen_print(screen, IM_PLAIN, "  ");
        im_screen_phrase(screen, IM_DIM, &phrase);
        im_screen_line(screen);
    }
}

static void print_blocks(const im_group *group, const im_screen *screen)
{
    for (size_t i = 0; i < group->case_count; i++) {
        if (has_figures(&group->cases[i])) {
            print_heading(&group->cases[i], group->cases[i].name, screen);
            print_figures(&group->cases[i], screen);
        }
    }
    bool first = true;
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *record = &group->cases[i];
        im_buffer phrase = {0};
        if (record->comparison.made) {
            im_buffer_puts(screen->out, first ? "\n" : "");
            first = false;
            im_phrase_verdict(&phrase, record, group);
            im_screen_phrase(screen, im_verdict_style(record->comparison.verdict), &phrase);
            im_buffer_puts(&phrase, record->outputs.compared ? "; " : "");
            im_phrase_agreement(&phrase, &record->outputs);
            im_screen_phrase(screen, IM_PLAIN, &phrase);
            im_screen_line(screen);
        }
    }
}

/* The part of a name that all the cases share, in whole words. */
static size_t shared_prefix(const im_result *result)
{
    const char *first = result->groups[0]->cases[0].name;
    size_t length = strlen(first);
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            const char *name = result->groups[i]->cases[j].name;
            while (length && (strncmp(name, first, length) != 0 || first[length - 1] != ' ')) {
                length--;
            }
        }
    }
    return length;
}

static void add_verdict_cells(im_table *table, const im_case *record, const im_group *group)
{
    im_table_verdict(table, record, group);
    const im_agreement *outputs = &record->outputs;
    im_table_cell(table, IM_PLAIN, "%s",
                  !outputs->compared || !record->comparison.made ? ""
                  : outputs->agree                               ? "agree"
                                                                 : "differ");
}

static void add_row(im_table *table, const im_case *record, const im_group *group, size_t skip)
{
    const im_summary *s = &record->summary;
    const char *name = record->name + IM_MIN(skip, strlen(record->name));
    size_t length = strlen(name);
    /* The group's label has a column of its own. */
    if (*group->label && im_str_ends(name, group->label)) {
        length -= IM_MIN(length, strlen(group->label) + 1);
    }
    im_table_cell(table, IM_PLAIN, "%s", record == group->cases ? group->label : "");
    im_table_cell(table, IM_PLAIN, "%.*s", (int)length, name);
    im_table_cell(table, IM_BOLD, "%s", im_units_time(s->p50_ns).text);
    im_table_cell(table, IM_PLAIN, "%s", im_phrase_percentile(s, 0.9, s->p90_ns).text);
    im_table_cell(table, IM_PLAIN, "%s", im_phrase_percentile(s, 0.99, s->p99_ns).text);
    im_table_cell(table, IM_PLAIN, "%s",
                  im_units_count(im_json_number(record->details, "examples_per_second", NAN)).text);
    im_table_cell(table, IM_PLAIN, "%s", im_units_time(s->load_ns).text);
    im_table_cell(table, IM_PLAIN, "%s", im_units_bytes(record->peak_bytes).text);
    if (record->calls_per_sample > 1) {
        im_table_cell(table, IM_DIM, "by %zu", record->calls_per_sample);
    } else {
        im_table_cell(table, IM_DIM, "%s", "");
    }
    add_verdict_cells(table, record, group);
}

static void print_table(const im_result *result, const im_screen *screen)
{
    static const char *const headings[] = {
        "",       "",     "p50",  "p90",     "p99",
        "per s",  "load", "peak", "batched", "verdict (95% interval)",
        "outputs"};
    im_table table = {.columns = IM_COUNT(headings), .left_aligned = 3U | 3U << 9};
    const im_case *first = &result->groups[0]->cases[0];
    size_t skip = shared_prefix(result);
    im_screen_print(screen, IM_DIM, "First row: ");
    print_heading(first, first->name, screen);
    im_screen_line(screen);
    for (size_t i = 0; i < IM_COUNT(headings); i++) {
        im_table_cell(&table, IM_DIM, "%s", headings[i]);
    }
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            add_row(&table, &result->groups[i]->cases[j], result->groups[i], skip);
        }
    }
    im_table_print(&table, screen);
}

static bool any_weak(const im_result *result)
{
    bool weak = false;
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            const im_case *record = &result->groups[i]->cases[j];
            weak |= has_figures(record) && !im_summary_supports(&record->summary, 0.99);
        }
    }
    return weak;
}

void im_terminal_latency(const im_result *result, const im_screen *screen)
{
    if (result->group_count == 1 && result->groups[0]->case_count <= MOST_BLOCKS) {
        print_blocks(result->groups[0], screen);
    } else {
        print_table(result, screen);
    }
    if (any_weak(result)) {
        im_screen_print(screen, IM_DIM, IM_WEAK_MARK " too few calls for this percentile");
        im_screen_line(screen);
    }
}
