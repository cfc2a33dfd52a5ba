#include "present/remarks.h"

#include "base/str.h"
#include "present/phrases.h"

enum {
    /* A sweep would otherwise say the same thing at every point. */
    MOST_WARNINGS_OF_A_KIND = 2
};

/* Where a terminal shows no marked cell, only the appendix needs the explanation. */
static void explain_marks(size_t first, im_document *document)
{
    bool any = false;
    bool shown = false;
    for (size_t i = first; i < document->count; i++) {
        const im_block *table = document->blocks[i];
        for (size_t j = 0; j < table->column_count; j++) {
            const im_column *column = &table->columns[j];
            for (size_t k = 0; !(column->look & (IM_KEY | IM_WORDS)) && k < column->count; k++) {
                bool marked = im_str_ends(column->cells[k].text, IM_WEAK_MARK);
                any |= marked;
                shown |= marked && table->place == IM_BODY && !(column->look & IM_QUIET);
            }
        }
    }
    if (any) {
        im_document_say(document, IM_SENTENCE, IM_DIM,
                        IM_WEAK_MARK " too few calls for this percentile")
            ->place = shown ? IM_BODY : IM_APPENDIX;
    }
}

/* Counts each code, and leaves the repetitions to the appendix. */
static void add_warnings(const im_case *record, json_t *counts, im_document *document)
{
    for (size_t i = 0; i < json_array_size(record->warnings); i++) {
        const json_t *warning = json_array_get(record->warnings, i);
        const char *code = im_json_text(warning, "code", "");
        int64_t count = im_json_int(counts, code, 0) + 1;
        im_json_set_int(counts, code, count);
        im_block *line = im_document_say(document, IM_SENTENCE, IM_CAUTION, "warning [%s]", code);
        im_block_say(line, IM_PLAIN, " %s: ", record->name);
        im_block_say(line, IM_LINES, "%s", im_json_text(warning, "message", ""));
        line->place = count > MOST_WARNINGS_OF_A_KIND ? IM_APPENDIX : IM_BODY;
    }
}

/* Each reason for a skip is given once. */
static void add_failure(const im_case *record, bool interrupted, json_t *reasons,
                        im_document *document)
{
    im_block *line = im_document_say(document, IM_SENTENCE, im_status_style(record->status), "%s",
                                     im_status_name(record->status));
    im_block_say(line, IM_PLAIN, " %s: ", record->name);
    im_block_say(line, IM_LINES, "%s", record->error);
    if (record->status == IM_STATUS_SKIPPED
        && (interrupted || json_object_get(reasons, record->error))) {
        line->place = IM_APPENDIX;
    }
    json_object_set_new(reasons, record->error, json_true());
}

void im_present_remarks(const im_result *run, size_t first, im_document *document)
{
    json_t *counts = json_object();
    json_t *reasons = json_object();
    explain_marks(first, document);
    im_block *heading = im_document_add(document, IM_HEADING);
    size_t start = document->count;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        add_warnings(at.record, counts, document);
        if (at.record->error) {
            add_failure(at.record, run->interrupted, reasons, document);
        }
    }
    heading->place = IM_APPENDIX;
    for (size_t i = start; i < document->count && !heading->span_count; i++) {
        if (document->blocks[i]->place == IM_APPENDIX) {
            im_block_say(heading, IM_BOLD, "Repeated warnings and skips");
        }
    }
    const char *code = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, code, count) {
        long long more = json_integer_value(count) - MOST_WARNINGS_OF_A_KIND;
        if (more > 0) {
            im_block_say(im_document_say(document, IM_SENTENCE, IM_CAUTION, "warning [%s]", code),
                         IM_PLAIN, " also for %lld more; --export-json lists them", more);
        }
    }
    if (run->interrupted) {
        im_document_say(document, IM_SENTENCE, IM_CAUTION,
                        "Interrupted: these are the figures so far.");
    }
    json_decref(reasons);
    json_decref(counts);
}
