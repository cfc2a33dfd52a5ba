#include "report/html/html.h"

#include "base/str.h"
#include "report/html/page.h"
#include "report/phrases.h"
#include "result/sources.h"

#include <string.h>

enum {
    MOST_SENTENCES = 3,
    MOST_NAMES_IN_TITLE = 3,
    MOST_RUNS = 20,
};

/* Without the group's label, so that one group's cases can stand for a whole sweep. */
static void add_names(im_buffer *title, const im_group *group)
{
    size_t count = group->case_count;
    size_t named = count > MOST_NAMES_IN_TITLE ? MOST_NAMES_IN_TITLE - 1 : count;
    for (size_t i = 0; i < named; i++) {
        const char *name = group->cases[i].name;
        size_t length = strlen(name);
        if (*group->label && length > strlen(group->label) && im_str_ends(name, group->label)) {
            length -= strlen(group->label) + 1;
        }
        im_buffer_puts(title, !i ? "" : i + 1 < count ? ", " : " and ");
        im_buffer_add(title, name, length);
    }
    if (named < count) {
        im_buffer_printf(title, " and %zu more", count - named);
    }
}

static void add_title(im_buffer *title, const im_result *result)
{
    const json_t *compare = json_object_get(result->details, "compare");
    size_t runs = json_array_size(json_object_get(result->details, "sources"));
    size_t count = im_result_case_count(result);
    if (compare) {
        im_buffer_printf(title, "%s against %s",
                         im_json_text(json_object_get(compare, "new"), "file", ""),
                         im_json_text(json_object_get(compare, "old"), "file", ""));
    } else if (runs || count == 0) {
        im_buffer_printf(title, "%zu cases in %zu runs", count, runs);
    } else {
        add_names(title, result->groups[0]);
    }
}

static void add_card(im_page *page, const char *verdict, im_buffer *headline, im_buffer *detail)
{
    im_buffer_printf(page->out, "<div class=\"verdict %s\">\n", verdict);
    im_page_element(page, "p", NULL, im_buffer_text(headline));
    if (detail->size) {
        im_page_element(page, "p", "note", detail->data);
    }
    im_buffer_puts(page->out, "</div>\n");
    im_buffer_free(headline);
    im_buffer_free(detail);
}

/* Many verdicts read better in the chart alone. */
static void add_verdicts(im_page *page, const im_result *result)
{
    size_t count = 0;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        count += at.record->comparison.made;
    }
    for (im_case_cursor at = {0}; count <= MOST_SENTENCES && im_result_next_case(result, &at);) {
        const im_case *record = at.record;
        im_buffer headline = {0};
        im_buffer detail = {0};
        if (record->comparison.made) {
            im_phrase_verdict(&headline, record, at.group);
            im_phrase_agreement(&detail, &record->outputs);
            add_card(page, im_verdict_name(record->comparison.verdict), &headline, &detail);
        } else if (im_result_case_count(result) == 1 && record->status == IM_STATUS_OK) {
            im_buffer_printf(
                &headline, "A call takes %s (p50), and %s at p99",
                im_units_time(record->summary.p50_ns).text,
                im_phrase_percentile(&record->summary, 0.99, record->summary.p99_ns).text);
            im_phrase_runtime(&detail, record);
            add_card(page, "lone", &headline, &detail);
        }
    }
}

static void add_runs(im_page *page, const im_result *result)
{
    im_runs runs = im_runs_of(result);
    im_buffer_puts(page->out, "<section>\n");
    im_page_element(page, "h2", NULL, "System and command");
    for (size_t i = 0; i < IM_MIN(runs.count, MOST_RUNS); i++) {
        if (runs.items[i].file) {
            im_page_element(page, "p", "bold", runs.items[i].file);
        }
        im_page_element(page, "p", NULL, runs.items[i].system.data);
        im_page_element(page, "pre", NULL, runs.items[i].command.data);
    }
    im_buffer_puts(page->out, "</section>\n");
    im_runs_free(&runs);
}

static void format(const im_result *result, im_buffer *out)
{
    im_page page = {.out = out};
    im_buffer title = {0};
    im_sections sections = {0};
    im_result part = {0};
    add_title(&title, result);
    im_page_begin(&page, im_buffer_text(&title));
    im_buffer_free(&title);

    add_verdicts(&page, result);
    im_sections_gate(&sections, result);
    im_page_sections(&page, &sections);
    im_page_ratios(&page, result);
    for (size_t next = 0; im_result_next_part(result, &next, &part);) {
        (json_object_get(part.details, "compare") ? im_sections_changes
                                                  : im_sections_figures)(&sections, &part);
    }
    im_page_sections(&page, &sections);

    im_page_distributions(&page, result);
    im_page_time_series(&page, result);
    im_page_sweeps(&page, result);
    im_page_stages(&page, result);
    im_page_throughput(&page, result);
    im_page_operators(&page, result);

    im_sections_diagnosis(&sections, result);
    im_sections_remarks(&sections, result);
    im_sections_inputs(&sections, result);
    im_page_sections(&page, &sections);
    add_runs(&page, result);
    im_page_end(&page);
}

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"export-html", "FILE", IM_OPTION_TEXT,
         .help = "save one page with charts, which needs no network"},
        {0},
    },
};

const im_report im_html_report = {.options = &options, .key = "export_html", .format = format};
