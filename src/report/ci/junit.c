/* JUnit's XML: a test suite for each run, and a test for each case. */
#include "base/str.h"
#include "document/chart/drawing.h"
#include "report/report.h"
#include "result/sources.h"

#include <math.h>

/* In rising order of precedence. */
typedef enum {
    PASSED,
    SKIPPED,
    ERROR,
    FAILURE,
    OUTCOME_COUNT,
} outcome;

typedef struct {
    outcome outcome;
    const char *type;
    im_buffer message;
} verdict;

typedef struct {
    const char *name;
    im_buffer tests;
    size_t counts[OUTCOME_COUNT];
    double seconds;
} suite;

/* XML has no way to write a control character, U+FFFE or U+FFFF. */
static void add_text(im_buffer *out, const char *text)
{
    im_buffer printable = {0};
    im_str_add_printable_lines(&printable, text, "");
    for (char *at = printable.data; at && *at; at++) {
        if (im_str_starts(at, "\xef\xbf\xbe") || im_str_starts(at, "\xef\xbf\xbf")) {
            at[2] = '\xbd';
        }
    }
    im_markup_add_text(out, im_buffer_text(&printable));
    im_buffer_free(&printable);
}

static void add_attribute(im_buffer *out, const char *key, const char *text)
{
    im_buffer_printf(out, " %s=\"", key);
    add_text(out, text);
    im_buffer_putc(out, '"');
}

static void note(verdict *v, outcome found, const char *type, const char *message)
{
    if (found > v->outcome) {
        v->outcome = found;
        v->type = type;
    }
    im_buffer_separate(&v->message, "; ");
    im_buffer_puts(&v->message, message ? message : type);
}

/* A check that could not be decided has not passed. */
static void note_checks(verdict *v, const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        const char *found = im_json_text(check, "outcome", "");
        bool failed = im_str_equal(found, "failed");
        if (!im_str_equal(found, "passed")) {
            note(v, failed ? FAILURE : ERROR, failed ? "gate" : "undecided",
                 im_json_text(check, "message", NULL));
        }
    }
}

static void add_figures(im_buffer *out, const im_case *record)
{
    im_buffer_puts(out, "      <system-out>");
    for (const im_figure *f = record->figures; f < record->figures + record->figure_count; f++) {
        add_text(out, f->metric->key);
        im_buffer_printf(out, " %s\n", im_metric_label(f->metric, f->value).text);
    }
    im_buffer_puts(out, "</system-out>\n");
}

/* Frees the verdict's message. `record` may be NULL. */
static void add_test(suite *s, const char *name, double seconds, verdict *v, const im_case *record)
{
    static const char *const elements[] = {"", "skipped", "error", "failure"};
    im_buffer_puts(&s->tests, "    <testcase");
    add_attribute(&s->tests, "name", name);
    add_attribute(&s->tests, "classname", s->name);
    im_buffer_printf(&s->tests, " time=\"%.3f\">\n", seconds);
    if (v->outcome != PASSED) {
        im_buffer_printf(&s->tests, "      <%s", elements[v->outcome]);
        if (v->outcome != SKIPPED) {
            add_attribute(&s->tests, "type", v->type);
        }
        add_attribute(&s->tests, "message", im_buffer_text(&v->message));
        im_buffer_puts(&s->tests, "/>\n");
    }
    if (record && record->figure_count) {
        add_figures(&s->tests, record);
    }
    im_buffer_puts(&s->tests, "    </testcase>\n");
    s->counts[v->outcome]++;
    s->seconds += seconds;
    im_buffer_free(&v->message);
}

static void end_suite(suite *s, im_buffer *out)
{
    const size_t *n = s->counts;
    if (s->tests.size) {
        im_buffer_puts(out, "  <testsuite");
        add_attribute(out, "name", s->name);
        im_buffer_printf(out,
                         " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" "
                         "time=\"%.3f\">\n%s  </testsuite>\n",
                         n[PASSED] + n[SKIPPED] + n[ERROR] + n[FAILURE], n[FAILURE], n[ERROR],
                         n[SKIPPED], s->seconds, s->tests.data);
    }
    im_buffer_free(&s->tests);
}

/* Takes the checks of its cases out of `checks`. An old result is history, and no test. */
static void add_run(const im_result *run, json_t *checks, im_buffer *out)
{
    const char *file = im_result_part_file(run);
    suite s = {.name = file ? file : "infermeter"};
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        im_status status = at.record->status;
        if (at.group->relation == IM_APART && at.record == at.group->cases) {
            continue;
        }
        verdict v = {0};
        if (status == IM_STATUS_OK || status == IM_STATUS_SKIPPED) {
            note_checks(&v, json_object_get(checks, at.record->name));
        }
        if (status != IM_STATUS_OK) {
            note(&v,
                 status == IM_STATUS_SKIPPED ? SKIPPED
                 : status == IM_STATUS_WRONG ? FAILURE
                                             : ERROR,
                 im_status_name(status), at.record->error);
        }
        char *name = im_result_own_name(run, at.record);
        add_test(&s, name, fmax(at.group->elapsed_ns, 0) / 1e9 / (double)at.group->case_count, &v,
                 at.record);
        json_object_del(checks, at.record->name);
        free(name);
    }
    end_suite(&s, out);
}

/* From a case's name, or "" for the whole result, to its checks. */
static json_t *checks_by_case(const im_result *result)
{
    const json_t *all = json_object_get(json_object_get(result->details, "gate"), "checks");
    json_t *checks = json_object();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *check = json_array_get(all, i);
        json_array_append(im_json_child_array(checks, im_json_text(check, "case", "")), check);
    }
    if (all ? !json_array_size(all) : result->interrupted) {
        json_object_set_new(
            checks, "",
            json_pack("[{ss}]", "message",
                      all ? "there was nothing to check" : "the run was interrupted"));
    }
    return checks;
}

static void format(const im_result *result, im_buffer *out)
{
    json_t *checks = checks_by_case(result);
    im_result run = {0};
    im_buffer_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        add_run(&run, checks, out);
    }
    suite rest = {.name = "gate"};
    const char *name = NULL;
    json_t *own = NULL;
    json_object_foreach (checks, name, own) {
        verdict v = {0};
        note_checks(&v, own);
        add_test(&rest, *name ? name : "the whole result", 0, &v, NULL);
    }
    end_suite(&rest, out);
    im_buffer_puts(out, "</testsuites>\n");
    json_decref(checks);
}

const im_report im_junit_report = {
    IM_REPORT_OPTION("export-junit", "FILE",
                     "save each case and its gate as a test in JUnit's XML"),
    .key = "export_junit", .format = format};
