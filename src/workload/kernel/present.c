#include "workload/kernel/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/phrases.h"
#include "present/plots.h"

#include <math.h>

#define BANDWIDTH "bandwidth_gb_per_second"

static bool has_role(const im_case *record, const char *role)
{
    return im_str_equal(im_json_text(record->details, "role", NULL), role);
}

static im_ratio speedup_of(const im_case *record, const char *key)
{
    const im_figure *figure = im_case_figure(record, key);
    return figure ? (im_ratio){figure->value, figure->low, figure->high}
                  : (im_ratio){NAN, NAN, NAN};
}

/* A library has no such figure, but where there is one naive baseline it is compared with that. */
static im_ratio over_naive(const im_case *record, const im_group *group)
{
    size_t naive = 0;
    for (size_t i = 0; has_role(record, "library") && i < group->case_count; i++) {
        naive += has_role(&group->cases[i], "naive");
    }
    return naive == 1 && record->comparison.made && has_role(im_group_reference(group), "naive")
             ? im_ratio_inverse(record->comparison.estimate)
             : speedup_of(record, "speedup_over_naive");
}

static void add_speedup(im_block *table, const char *heading, im_ratio speedup, double threshold)
{
    im_verdict verdict = im_ratio_verdict(im_ratio_inverse(speedup), threshold);
    const char *words = verdict == IM_INCONCLUSIVE ? " inconclusive" : "";
    im_table_take(table, heading, im_verdict_style(verdict) | IM_WORDS,
                  isnan(speedup.ratio) ? NULL : im_phrase_ratio(speedup, words, ""));
}

static void add_row(im_block *table, const im_case *record, const im_group *group)
{
    static const char *const shown[] = {"speedup_over_naive", "speedup_over_library", "score",
                                        NULL};
    bool ok = record->status == IM_STATUS_OK;
    /* It has a bandwidth exactly when its time counts. */
    bool timed = im_case_figure(record, BANDWIDTH) != NULL;
    im_table_cell(table, "kernel", IM_KEY, "%.*s", im_short_name_length(record, group),
                  record->name);
    im_table_text(table, "p50", ok ? IM_BOLD : IM_BAD,
                  timed ? im_units_time(record->summary.p50_ns).text
                  : ok  ? "right"
                        : im_status_name(record->status));
    add_speedup(table, "over naive (95%)", over_naive(record, group), group->threshold);
    add_speedup(table, "over library (95%)", speedup_of(record, "speedup_over_library"),
                group->threshold);
    im_cell_time(table, "compile", IM_PLAIN,
                 1e6 * im_json_number(record->details, "compile_ms", NAN));
    im_table_text(table, "on", IM_DIM | IM_WORDS,
                  im_json_text(json_object_get(record->details, "runtime"), "device", ""));
    if (timed) {
        im_cells_rest(table, record, shown);
    }
}

static void add_size(const im_result *run, const im_group *group, double limit,
                     im_document *document)
{
    const json_t *size = json_object_get(group->details, "size");
    im_block *heading = im_document_say(document, IM_HEADING, IM_BOLD, "%s, size %s",
                                        im_json_text(run->details, "problem", "kernel"),
                                        im_json_text(group->details, "size", ""));
    if (json_is_integer(size)) {
        im_block_say(heading, IM_BOLD, "%lld", (long long)json_integer_value(size));
    }
    if (limit > 0) {
        im_block_say(heading, IM_DIM, "   memory gives %s GB/s", im_units_number(limit).text);
    }
    im_block *table = im_document_add(document, IM_TABLE);
    for (size_t i = 0; i < group->case_count; i++) {
        if (group->cases[i].status != IM_STATUS_SKIPPED) {
            add_row(table, &group->cases[i], group);
        }
    }
}

static void add_score(const json_t *submission, size_t sizes, im_document *document)
{
    double score = im_json_number(submission, "score", 0);
    long long passed = im_json_int(submission, "passed_sizes", 0);
    im_block *line =
        im_document_say(document, IM_SENTENCE, score > 0 ? IM_GOOD : IM_BAD, "%s scores %.*f",
                        im_json_text(submission, "name", "?"), score > 0, score);
    if (!im_json_flag(submission, "loaded")) {
        im_block_say(line, IM_PLAIN, ": it did not load");
    } else if (json_is_false(json_object_get(submission, "judged")) && passed < (long long)sizes) {
        im_block_say(line, IM_PLAIN, ": it could not be judged");
    } else if (passed < (long long)sizes) {
        im_block_say(line, IM_PLAIN, ": it passed %lld of %zu size%s", passed, sizes,
                     sizes == 1 ? "" : "s");
    } else if (im_json_flag(submission, "not_a_timing")) {
        im_block_say(line, IM_PLAIN, ": it is right, but this is not a timing");
    } else if (im_json_text(submission, "error", NULL)) {
        im_block_say(line, IM_PLAIN, ": it is right, but a baseline failed");
    } else if (score == 0 && im_json_number(submission, "speedup", 0) > 1) {
        im_block_say(line, IM_PLAIN, ": it is right, but its time is not believed");
    } else {
        im_block_say(line, IM_PLAIN, ": %sx the speed of naive, where %sx earns 100",
                     im_units_number(im_json_number(submission, "speedup", NAN)).text,
                     im_units_number(im_json_number(submission, "target_speedup", NAN)).text);
    }
}

static void plot_speedups(const im_result *run, im_document *document)
{
    im_strip_chart chart = im_ratio_chart("speed over naive", run->groups[0]->threshold);
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        im_ratio r = over_naive(at.record, at.group);
        im_strips_add(
            &chart, (im_strip){at.record->name, .series = at.next_case - 1, r.ratio, r.low, r.high},
            "%.3gx", r.ratio);
    }
    im_charts_add_strips(im_document_charts(document, "Speed-ups and their 95% intervals",
                                            "Right of the dashed line is faster."),
                         "", &chart);
}

void im_kernel_present(const im_result *run, im_document *document)
{
    const json_t *submissions = json_object_get(run->details, "submissions");
    im_block *charts = im_document_charts(
        document, "Bandwidth",
        "The dashed line is the limit of the device's memory. Data that fits a cache can pass it.");
    for (size_t i = 0; i < run->group_count; i++) {
        double limit = im_json_number(run->groups[i]->details, "bandwidth_limit_gb_per_sec", 0);
        add_size(run, run->groups[i], limit, document);
        im_plot_figure(run->groups[i], BANDWIDTH, "GB/s", limit, charts);
    }
    plot_speedups(run, document);
    document->place = IM_ANSWER;
    for (size_t i = 0; i < json_array_size(submissions); i++) {
        add_score(json_array_get(submissions, i), run->group_count, document);
    }
    document->place = IM_BODY;
}
