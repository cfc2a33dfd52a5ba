#include "report/terminal/terminal.h"

#include "base/str.h"
#include "report/sections/sections.h"
#include "result/sources.h"

/* By the kind of the first case; the last serves any other. */
static const struct {
    const char *kind;
    im_terminal_view *view;
    im_terminal_view *last_line; /* after the remarks; may be NULL */
} views[] = {
    {"tokenizer", im_terminal_tokenizers, NULL},
    {"placement", im_terminal_pipeline, im_terminal_stage_count},
    {"stage", im_terminal_pipeline, im_terminal_stage_count},
    {"kernel", im_terminal_kernels, im_terminal_scores},
    {"model", im_terminal_latency, NULL},
};

enum {
    /* A sweep would otherwise say the same thing at every point. */
    MOST_WARNINGS_OF_A_KIND = 2
};

im_style im_verdict_style(im_verdict verdict)
{
    return verdict == IM_FASTER ? IM_GOOD : verdict == IM_SLOWER ? IM_BAD : IM_BOLD;
}

static void print_warnings(const im_case *record, json_t *counts, const im_screen *screen)
{
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        const json_t *warning = json_array_get(record->warnings, i);
        const char *code = im_json_text(warning, "code", "");
        int64_t count = im_json_int(counts, code, 0) + 1;
        im_json_set_int(counts, code, count);
        if (count <= MOST_WARNINGS_OF_A_KIND) {
            im_screen_print(screen, IM_CAUTION, "warning [%s]", code);
            im_screen_print(screen, IM_PLAIN, " %s: ", record->name);
            im_screen_message(screen, im_json_text(warning, "message", ""));
        }
    }
}

static void print_remarks(const im_result *result, const im_screen *screen)
{
    json_t *counts = json_object();
    json_t *reasons = json_object(); /* for a skip, each of which is given once */
    for (size_t i = 0; i < result->group_count; i++) {
        for (size_t j = 0; j < result->groups[i]->case_count; j++) {
            const im_case *record = &result->groups[i]->cases[j];
            print_warnings(record, counts, screen);
            bool old_news = record->status == IM_STATUS_SKIPPED
                         && (result->interrupted || json_object_get(reasons, record->error));
            if (record->error && !old_news) {
                json_object_set_new(reasons, record->error, json_true());
                im_screen_print(screen, record->status == IM_STATUS_SKIPPED ? IM_CAUTION : IM_BAD,
                                "%s", im_status_name(record->status));
                im_screen_print(screen, IM_PLAIN, " %s: ", record->name);
                im_screen_message(screen, record->error);
            }
        }
    }
    const char *code = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, code, count) {
        long long more = json_integer_value(count) - MOST_WARNINGS_OF_A_KIND;
        if (more > 0) {
            im_screen_print(screen, IM_CAUTION, "warning [%s]", code);
            im_screen_print(screen, IM_PLAIN, " also for %lld more; --export-json lists them",
                            more);
            im_screen_line(screen);
        }
    }
    json_decref(reasons);
    json_decref(counts);
}

static void print_run(const im_result *result, const im_screen *screen)
{
    im_sections sections = {0};
    size_t i = 0;
    while (result->group_count && i + 1 < IM_COUNT(views)
           && !im_str_equal(views[i].kind, result->groups[0]->cases[0].kind)) {
        i++;
    }
    im_sections_changes(&sections, result);
    bool viewed = sections.count == 0 && result->group_count;
    if (viewed) {
        views[i].view(result, screen);
    }
    im_sections_print(&sections, screen);
    print_remarks(result, screen);
    if (result->interrupted) {
        im_screen_print(screen, IM_CAUTION, "Interrupted: these are the figures so far.");
        im_screen_line(screen);
    }
    if (viewed && views[i].last_line) {
        views[i].last_line(result, screen);
    }
}

void im_terminal_report(const im_result *result, const im_screen *screen)
{
    im_result part = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &part);) {
        if (im_result_part_file(&part)) {
            im_buffer_puts(screen->out, screen->out->size ? "\n" : "");
            im_screen_print(screen, IM_BOLD, "== %s", im_result_part_file(&part));
            im_screen_line(screen);
        }
        print_run(&part, screen);
    }
    im_sections sections = {0};
    im_sections_diagnosis(&sections, result);
    im_sections_gate(&sections, result);
    im_sections_print(&sections, screen);
}
