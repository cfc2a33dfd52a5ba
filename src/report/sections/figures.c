/* The tables of figures, warnings, inputs and the system, for the reports that are documents. */
#include "report/sections/sections.h"

#include "analysis/analysis.h"
#include "base/str.h"
#include "report/phrases.h"
#include "result/sources.h"

#include <math.h>

enum {
    MOST_STAGE_TABLES = 3
};

static void add_phrase(im_table *table, im_buffer *phrase)
{
    im_table_text(table, im_buffer_text(phrase));
    im_buffer_free(phrase);
}

/* Empty where there is no such figure, so that a column without any is left out. */
static void add_figure(im_table *table, im_label (*format)(double), double value)
{
    im_table_text(table, isfinite(value) ? format(value).text : "");
}

static void add_latency(im_table *table, const im_summary *s)
{
    bool any = s->sample_count > 0;
    im_table_cell(table, IM_BOLD, "%s", any ? im_units_time(s->p50_ns).text : "");
    im_table_text(table, any ? im_phrase_percentile(s, 0.9, s->p90_ns).text : "");
    im_table_text(table, any ? im_phrase_percentile(s, 0.99, s->p99_ns).text : "");
}

static void add_case(im_table *table, const im_case *record, const im_group *group)
{
    static const char *const rates[] = {"mb_per_sec", "first_pass_mb_per_sec",
                                        "bandwidth_gb_per_sec", "score"};
    im_table_text(table, record->name);
    add_latency(table, &record->summary);
    add_figure(table, im_units_count, im_json_number(record->details, "examples_per_second", NAN));
    for (size_t i = 0; i < IM_COUNT(rates); i++) {
        add_figure(table, im_units_number, im_json_number(record->details, rates[i], NAN));
    }
    add_figure(table, im_units_count, im_json_number(record->details, "tokens_produced", NAN));
    add_figure(table, im_units_time, record->summary.load_ns);
    add_figure(table, im_units_time, record->summary.first_call_ns);
    add_figure(table, im_units_bytes, record->peak_bytes);
    im_table_verdict(table, record, group);
}

static void add_stages(im_sections *sections, const im_case *record)
{
    im_section *section = im_sections_add(sections, im_str_format("Stages of %s", record->name),
                                          "<stage\tp50\tp90\tp99\tshare\tload\t<runtime");
    im_table *table = &section->table;
    im_phrase_gap(&section->note, record);
    for (size_t i = 0; i < record->stage_count; i++) {
        const im_stage *stage = &record->stages[i];
        im_buffer phrase = {0};
        im_table_text(table, stage->name);
        add_latency(table, &stage->summary);
        im_table_cell(table, IM_PLAIN, "%.0f%%",
                      100 * stage->summary.mean_ns / record->summary.mean_ns);
        add_figure(table, im_units_time, stage->summary.load_ns);
        im_phrase_runtime(&phrase, &(im_case){.details = stage->details});
        add_phrase(table, &phrase);
    }
}

void im_sections_figures(im_sections *sections, const im_result *result)
{
    const char *file = im_result_part_file(result);
    im_section *section = im_sections_add(
        sections, im_str_format("Figures%s%s", file ? " of " : "", file ? file : ""),
        "<case\tp50\tp90\tp99\tper s\tMB/s\tfirst pass MB/s\tGB/s\tscore\ttokens\tload\tfirst "
        "call\t"
        "peak\t<verdict (95% interval)");
    bool weak = false;
    bool batched = false;
    size_t staged = 0;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        add_case(&section->table, at.record, at.group);
        weak |= at.record->summary.sample_count && !im_summary_supports(&at.record->summary, 0.99);
        staged += at.record->stage_count > 0;
        batched |= at.record->calls_per_sample > 1;
    }
    im_buffer_puts(&section->note,
                   weak ? "A percentile with " IM_WEAK_MARK " rests on too few calls. " : "");
    im_buffer_puts(&section->note, batched ? "The shortest calls were timed in batches. " : "");
    im_buffer_puts(&section->note, result->interrupted ? "The run was interrupted." : "");
    for (im_case_cursor at = {0};
         staged <= MOST_STAGE_TABLES && im_result_next_case(result, &at);) {
        if (at.record->stage_count && at.record->summary.sample_count) {
            add_stages(sections, at.record);
        }
    }
}

void im_sections_remarks(im_sections *sections, const im_result *result)
{
    im_sections found = {0};
    im_table *table =
        &im_sections_add(&found, im_str_copy("Failures and warnings"), "<kind\t<case\t<message")
             ->table;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        if (at.record->error) {
            im_table_verdict(table, at.record, at.group);
            im_table_text(table, at.record->name);
            im_table_text(table, at.record->error);
        }
    }
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        for (size_t i = 0; i < json_array_size(at.record->warnings); i++) {
            const json_t *warning = json_array_get(at.record->warnings, i);
            im_table_cell(table, IM_CAUTION, "%s", im_json_text(warning, "code", ""));
            im_table_text(table, at.record->name);
            im_table_text(table, im_json_text(warning, "message", ""));
        }
    }
    if (table->count > table->columns) {
        *IM_PUSH(sections->items, sections->count) = found.items[--found.count];
    }
    im_sections_free(&found);
}

void im_sections_inputs(im_sections *sections, const im_result *result)
{
    im_table *table = &im_sections_add(sections, im_str_copy("Inputs"),
                                       "<case\t<runtime\t<file\t<sha256\t<inputs")
                           ->table;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const json_t *artifact = json_object_get(at.record->details, "artifact");
        im_buffer phrase = {0};
        im_table_text(table, at.record->name);
        im_phrase_runtime(&phrase, at.record);
        add_phrase(table, &phrase);
        add_figure(table, im_units_bytes, im_json_number(artifact, "bytes", NAN));
        im_table_cell(table, IM_PLAIN, "%.12s", im_json_text(artifact, "sha256", ""));
        im_phrase_inputs(&phrase, at.record);
        add_phrase(table, &phrase);
    }
}

static void add_words(im_buffer *out, const json_t *words, void (*add)(im_buffer *, const char *),
                      const char *separator)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        im_buffer_separate(out, separator);
        add(out, word ? word : "");
    }
}

static void add_run(im_runs *runs, const char *file, const json_t *system, const json_t *words)
{
    im_run *run = IM_PUSH(runs->items, runs->count);
    const json_t *gpus = json_object_get(system, "gpus");
    run->file = file;
    im_buffer_printf(&run->system, "%s, %lld of %lld cores, %s", im_json_text(system, "cpu", "?"),
                     (long long)im_json_int(system, "usable_cores", 0),
                     (long long)im_json_int(system, "logical_cores", 0),
                     im_units_bytes(im_json_number(system, "memory_bytes", NAN)).text);
    add_words(&run->system, gpus, im_buffer_puts, ", ");
    im_buffer_printf(&run->system, ", %s%s; infermeter %s; %s", im_json_text(system, "os", "?"),
                     im_json_flag(system, "on_battery") ? ", on battery" : "",
                     im_json_text(json_object_get(system, "versions"), "infermeter", "?"),
                     im_json_text(system, "time", "?"));
    im_buffer_puts(&run->command, "infermeter");
    add_words(&run->command, words, im_str_add_shell_word, " ");
}

im_runs im_runs_of(const im_result *result)
{
    static const char *const ages[] = {"old", "new"};
    im_runs runs = {0};
    im_result part = {0};
    for (size_t next = 0; im_result_next_part(result, &next, &part);) {
        const json_t *compare = json_object_get(part.details, "compare");
        for (size_t i = 0; compare && i < IM_COUNT(ages); i++) {
            const json_t *side = json_object_get(compare, ages[i]);
            add_run(&runs, im_json_text(side, "file", NULL), json_object_get(side, "system"),
                    json_object_get(side, "command"));
        }
        if (!compare) {
            add_run(&runs, im_result_part_file(&part), part.system, part.command);
        }
    }
    return runs;
}

void im_runs_free(im_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        im_buffer_free(&runs->items[i].system);
        im_buffer_free(&runs->items[i].command);
    }
    free(runs->items);
    *runs = (im_runs){0};
}
