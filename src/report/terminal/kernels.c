/* Kernels: a table for each size, then the scores. */
#include "report/terminal/terminal.h"

#include "base/str.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

static void add_number(im_table *table, double value, const char *unit)
{
    im_table_cell(table, IM_PLAIN, "%s%s", isnan(value) ? "" : im_units_number(value).text,
                  isnan(value) ? "" : unit);
}

static void add_speedup(im_table *table, const im_case *record, const char *role)
{
    const json_t *speedup = json_object_get(json_object_get(record->details, "speedup"), role);
    double ratio = im_json_number(speedup, "ratio", NAN);
    double low = im_json_number(speedup, "low", NAN);
    double high = im_json_number(speedup, "high", NAN);
    if (isnan(ratio) || isnan(low)) {
        add_number(table, ratio, "x");
    } else {
        im_table_cell(table,
                      low > 1    ? IM_GOOD
                      : high < 1 ? IM_BAD
                                 : IM_PLAIN,
                      "%sx (%s to %s)", im_units_number(ratio).text, im_units_number(low).text,
                      im_units_number(high).text);
    }
}

static void add_row(im_table *table, const im_case *record, const im_group *group)
{
    const json_t *details = record->details;
    double bandwidth = im_json_number(details, "bandwidth_gb_per_sec", NAN);
    double share = im_json_number(details, "bandwidth_share", NAN);
    double compile_ms = im_json_number(details, "compile_ms", NAN);
    bool labelled = *group->label && im_str_ends(record->name, group->label);
    size_t length = strlen(record->name) - (labelled ? strlen(group->label) : 0);
    im_table_cell(table, IM_PLAIN, "%.*s", (int)length, record->name);
    if (record->status != IM_STATUS_OK) {
        im_table_cell(table, IM_BAD, "%s", im_status_name(record->status));
    } else {
        im_table_cell(table, IM_BOLD, "%s",
                      isnan(bandwidth) ? "right" : im_units_time(record->summary.p50_ns).text);
    }
    add_number(table, bandwidth, "");
    add_number(table, 100 * share, "%");
    add_number(table, im_json_number(details, "gflops", NAN), "");
    add_speedup(table, record, "naive");
    add_speedup(table, record, "library");
    im_table_cell(table, IM_PLAIN, "%s",
                  isnan(compile_ms) ? "" : im_units_time(1e6 * compile_ms).text);
    im_table_cell(table, IM_DIM, "%s",
                  im_json_text(json_object_get(details, "runtime"), "device", ""));
}

static void print_heading(const im_result *result, const im_group *group, const im_screen *screen)
{
    const json_t *size = json_object_get(group->details, "size");
    double limit = im_json_number(group->details, "bandwidth_limit_gb_per_sec", NAN);
    im_screen_print(screen, IM_BOLD, "%s, size %s",
                    im_json_text(result->details, "problem", "kernel"),
                    json_is_string(size) ? json_string_value(size) : "");
    if (json_is_integer(size)) {
        im_screen_print(screen, IM_BOLD, "%lld", (long long)json_integer_value(size));
    }
    if (!isnan(limit)) {
        im_screen_print(screen, IM_DIM, "   memory gives %s GB/s", im_units_number(limit).text);
    }
    im_screen_line(screen);
}

static void print_group(const im_result *result, const im_group *group, const im_screen *screen)
{
    static const char *const headings[] = {"",
                                           "median",
                                           "GB/s",
                                           "of memory",
                                           "GFLOP/s",
                                           "over naive (95%)",
                                           "over library (95%)",
                                           "compile",
                                           "on"};
    im_table table = {.columns = IM_COUNT(headings), .left_aligned = 1U | 3U << 5 | 1U << 8};
    for (size_t i = 0; i < IM_COUNT(headings); i++) {
        im_table_cell(&table, IM_DIM, "%s", headings[i]);
    }
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->cases[i].status != IM_STATUS_SKIPPED) {
            add_row(&table, &group->cases[i], group);
        }
    }
    print_heading(result, group, screen);
    im_table_print(&table, screen);
    im_screen_line(screen);
}

static void print_score(const json_t *submission, size_t sizes, const im_screen *screen)
{
    double score = im_json_number(submission, "score", 0);
    long long passed = im_json_int(submission, "passed_sizes", 0);
    im_screen_print(screen, score > 0 ? IM_GOOD : IM_BAD, "%s scores %.*f",
                    im_json_text(submission, "name", "?"), score > 0, score);
    if (!im_json_flag(submission, "loaded")) {
        im_screen_print(screen, IM_PLAIN, ": it did not load");
    } else if (passed < (long long)sizes) {
        im_screen_print(screen, IM_PLAIN, ": it passed %lld of %zu size%s", passed, sizes,
                        sizes == 1 ? "" : "s");
    } else if (im_json_flag(submission, "not_a_timing")) {
        im_screen_print(screen, IM_PLAIN, ": it is right, but this is not a timing");
    } else if (im_json_text(submission, "error", NULL)) {
        im_screen_print(screen, IM_PLAIN, ": it is right, but a baseline failed");
    } else {
        im_screen_print(screen, IM_PLAIN, ": %sx the speed of naive, where %sx earns 100",
                        im_units_number(im_json_number(submission, "speedup", NAN)).text,
                        im_units_number(im_json_number(submission, "target_speedup", NAN)).text);
    }
    im_screen_line(screen);
}

void im_terminal_kernels(const im_result *result, const im_screen *screen)
{
    for (size_t i = 0; i < result->group_count; i++) {
        print_group(result, result->groups[i], screen);
    }
}

void im_terminal_scores(const im_result *result, const im_screen *screen)
{
    const json_t *submissions = json_object_get(result->details, "submissions");
    for (size_t i = 0; i < json_array_size(submissions); i++) {
        print_score(json_array_get(submissions, i), result->group_count, screen);
    }
}
