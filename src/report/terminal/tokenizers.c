/* The tokenizer suite: a table for each text, ranked by bytes a second. */
#include "report/terminal/terminal.h"

#include "base/units.h"
#include "report/phrases.h"

#include <math.h>

static double figure(const im_case *record, const char *key)
{
    return im_json_number(record->details, key, NAN);
}

static int by_speed(const void *a, const void *b)
{
    double first = fmax(figure(*(const im_case *const *)a, "mb_per_sec"), 0);
    double second = fmax(figure(*(const im_case *const *)b, "mb_per_sec"), 0);
    return (first < second) - (first > second);
}

static void add_row(im_table *table, const im_case *record, const im_group *group)
{
    bool ok = record->status == IM_STATUS_OK;
    im_buffer verdict = {0};
    if (record->comparison.made) {
        im_phrase_short_verdict(&verdict, &record->comparison);
    } else if (!ok || group->case_count > 1) {
        im_buffer_puts(&verdict, ok ? "reference" : im_status_name(record->status));
    }
    im_table_cell(table, IM_PLAIN, "%s", im_json_text(record->params, "implementation", ""));
    im_table_cell(table, IM_BOLD, "%s", im_units_number(figure(record, "mb_per_sec")).text);
    im_table_cell(table, IM_BOLD, "%s",
                  im_units_number(figure(record, "first_pass_mb_per_sec")).text);
    double tokens = figure(record, "tokens_produced");
    if (tokens < 1000) {
        im_table_cell(table, IM_PLAIN, "%.0f", tokens);
    } else {
        im_table_cell(table, IM_PLAIN, "%s", im_units_count(tokens).text);
    }
    im_table_cell(table, IM_PLAIN, "%s", im_units_time(record->summary.load_ns).text);
    im_table_cell(table, IM_PLAIN, "%s", im_units_bytes(record->peak_bytes).text);
    im_table_cell(table, IM_DIM, "%s", im_json_text(record->details, "result_type", ""));
    im_table_cell(table, ok ? im_verdict_style(record->comparison.verdict) : IM_BAD, "%s",
                  im_buffer_text(&verdict));
    im_buffer_free(&verdict);
}

static void print_speed(const json_t *against, const im_screen *screen)
{
    double ratio = im_json_number(against, "ratio", NAN);
    double low = im_json_number(against, "low", NAN);
    if (!isnan(ratio)) {
        im_screen_print(screen, IM_DIM, ", and replays at %sx its speed",
                        im_units_number(1 / ratio).text);
    }
    if (!isnan(low)) {
        im_screen_print(screen, IM_DIM, " (%s to %s)",
                        im_units_number(1 / im_json_number(against, "high", NAN)).text,
                        im_units_number(1 / low).text);
    }
}

static void print_checks(const im_group *group, const im_screen *screen)
{
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *record = &group->cases[i];
        const char *judge = im_json_text(record->details, "ids_checked_against", NULL);
        if (judge && record->status == IM_STATUS_OK) {
            im_screen_print(screen, IM_DIM, "%s gives the same ids as %s",
                            im_json_text(record->params, "implementation", ""), judge);
            print_speed(json_object_get(record->details, "against_same_vocabulary"), screen);
            im_screen_line(screen);
        }
    }
}

static void print_group(const im_group *group, const im_screen *screen)
{
    static const char *const headings[] = {
        "",     "replay MB/s", "first pass", "tokens",
        "load", "peak",        "ids in",     "replay (95% interval)"};
    im_table table = {.columns = IM_COUNT(headings), .left_aligned = 1U | 3U << 6};
    const im_case **ranking = im_alloc(group->case_count, sizeof(im_case *));
    for (size_t i = 0; i < group->case_count; i++) {
        ranking[i] = &group->cases[i];
    }
    qsort(ranking, group->case_count, sizeof(im_case *), by_speed);
    im_screen_print(screen, IM_BOLD, "%s", group->label);
    im_screen_print(screen, IM_DIM, "   %s%s",
                    im_units_bytes(figure(group->cases, "bytes_processed")).text,
                    im_json_flag(group->cases->details, "repeated")
                        ? " of one short passage, so caches flatter even the first pass"
                        : "");
    im_screen_line(screen);
    for (size_t i = 0; i < IM_COUNT(headings); i++) {
        im_table_cell(&table, IM_DIM, "%s", headings[i]);
    }
    for (size_t i = 0; i < group->case_count; i++) {
        add_row(&table, ranking[i], group);
    }
    im_table_print(&table, screen);
    print_checks(group, screen);
    free(ranking);
}

void im_terminal_tokenizers(const im_result *result, const im_screen *screen)
{
    for (size_t i = 0; i < result->group_count; i++) {
        if (i) {
            im_screen_line(screen);
        }
        print_group(result->groups[i], screen);
    }
}
