#include "present/present.h"

#include "base/str.h"
#include "present/cases.h"
#include "present/decisions.h"
#include "present/diagnosis.h"
#include "present/phrases.h"
#include "present/plots.h"
#include "present/quality.h"
#include "present/remarks.h"
#include "present/suite.h"
#include "present/trend.h"
#include "result/sources.h"

#include <math.h>

enum {
    MOST_NAMES_IN_TITLE = 3
};

static void add_names(im_buffer *title, const im_group *group)
{
    size_t count = group->case_count;
    size_t named = count > MOST_NAMES_IN_TITLE ? MOST_NAMES_IN_TITLE - 1 : count;
    for (size_t i = 0; i < named; i++) {
        im_buffer_printf(title, "%s%.*s",
                         !i              ? ""
                         : i + 1 < count ? ", "
                                         : " and ",
                         im_short_name_length(&group->cases[i], group), group->cases[i].name);
    }
    if (named < count) {
        im_buffer_printf(title, " and %zu more", count - named);
    }
}

static void add_title(const im_result *result, im_document *document)
{
    const json_t *compare = json_object_get(result->details, "compare");
    size_t runs = json_array_size(json_object_get(result->details, "sources"));
    size_t count = im_result_case_count(result);
    if (compare) {
        im_buffer_printf(&document->title, "%s against %s",
                         im_json_text(json_object_get(compare, "new"), "file", ""),
                         im_json_text(json_object_get(compare, "old"), "file", ""));
    } else if (runs || count == 0) {
        im_buffer_printf(&document->title, "%zu cases in %zu runs", count, runs);
    } else {
        add_names(&document->title, result->groups[0]);
    }
    const im_case *lone = count == 1 ? im_group_reference(result->groups[0]) : NULL;
    if (lone) {
        im_buffer_printf(&document->subtitle, "A call takes %s (p50), and %s at p99",
                         im_units_time(lone->summary.p50_ns).text,
                         im_phrase_percentile(&lone->summary, 0.99, lone->summary.p99_ns).text);
    }
}

static void add_system(const char *file, const json_t *system, const json_t *words,
                       im_document *document)
{
    const json_t *gpus = json_object_get(system, "gpus");
    im_document_say(document, IM_HEADING, IM_BOLD, "System and command%s%s", file ? " of " : "",
                    file ? file : "");
    im_block *line = im_document_say(
        document, IM_SENTENCE, IM_PLAIN, "%s, %lld of %lld cores, %s",
        im_json_text(system, "cpu", "?"), (long long)im_json_int(system, "usable_cores", 0),
        (long long)im_json_int(system, "logical_cores", 0),
        im_units_bytes(im_json_number(system, "memory_bytes", NAN)).text);
    for (size_t i = 0; json_is_string(json_array_get(gpus, i)); i++) {
        im_block_say(line, IM_PLAIN, ", %s", json_string_value(json_array_get(gpus, i)));
    }
    im_block_say(line, IM_PLAIN, ", %s%s; infermeter %s; %s", im_json_text(system, "os", "?"),
                 im_json_flag(system, "on_battery") ? ", on battery" : "",
                 im_json_text(json_object_get(system, "versions"), "infermeter", "?"),
                 im_json_text(system, "time", "?"));
    line = im_document_say(document, IM_COMMAND, IM_PLAIN, "infermeter");
    for (size_t i = 0; json_is_string(json_array_get(words, i)); i++) {
        im_buffer word = {0};
        im_str_add_shell_word(&word, json_string_value(json_array_get(words, i)));
        im_block_say(line, IM_PLAIN, "%s", word.data);
        im_buffer_free(&word);
    }
}

static void add_labels(const im_result *run, im_document *document)
{
    const char *commit = im_json_text(run->details, "commit", NULL);
    im_block *line = im_document_add(document, IM_SENTENCE);
    const char *key = NULL;
    json_t *value = NULL;
    if (commit) {
        im_block_say(line, IM_PLAIN, "commit %.12s", commit);
    }
    json_object_foreach (json_object_get(run->details, "tags"), key, value) {
        im_block_say(line, IM_PLAIN, "%s%s=%s", line->span_count ? ", " : "", key,
                     json_is_string(value) ? json_string_value(value) : "?");
    }
}

static void add_origins(const im_result *run, im_document *document)
{
    static const char *const ages[] = {"old", "new"};
    const json_t *compare = json_object_get(run->details, "compare");
    document->place = IM_APPENDIX;
    for (size_t i = 0; compare && i < IM_COUNT(ages); i++) {
        const json_t *side = json_object_get(compare, ages[i]);
        add_system(im_json_text(side, "file", NULL), json_object_get(side, "system"),
                   json_object_get(side, "command"), document);
    }
    if (!compare) {
        add_system(im_result_part_file(run), run->system, run->command, document);
        add_labels(run, document);
    }
    document->place = IM_BODY;
}

static void add_run(const im_result *run, im_presenter *presenter, im_document *document)
{
    const char *file = im_result_part_file(run);
    size_t first = document->count;
    if (file) {
        im_document_say(document, IM_HEADING, IM_BOLD, "== %s", file);
    }
    if (json_object_get(run->details, "compare")) {
        im_present_changes(run, document);
    } else if (run->group_count) {
        (presenter ? presenter : im_present_cases)(run, document);
        im_present_stages(run, document);
        im_present_quality(run, document);
    }
    /* The answers of all runs stand together. */
    for (size_t i = first; file && i < document->count; i++) {
        if (document->blocks[i]->place == IM_ANSWER && document->blocks[i]->kind == IM_SENTENCE) {
            im_block_say(document->blocks[i], IM_DIM, " (%s)", file);
        }
    }
    add_origins(run, document);
    im_present_remarks(run, first, document);
    im_present_diagnosis(run, document);
}

void im_present(const im_result *result, im_presenter *(*presenter_of)(const im_case *record),
                im_document *document)
{
    im_result run = {0};
    if (im_present_trend(result, document)) {
        im_present_gate(result, document);
        return;
    }
    add_title(result, document);
    im_plot_sweeps(result, document);
    size_t first = document->count;
    for (size_t next = 0; im_result_next_part(result, &next, &run);) {
        add_run(&run, presenter_of && run.group_count ? presenter_of(run.groups[0]->cases) : NULL,
                document);
    }
    im_present_suite(result, first, document);
    im_present_gate(result, document);
    im_plot_samples(result, document);
}
