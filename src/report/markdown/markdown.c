#include "report/markdown/markdown.h"

#include "base/str.h"
#include "report/phrases.h"
#include "report/sections/sections.h"
#include "result/sources.h"

#include <ctype.h>
#include <string.h>

enum {
    /* GitHub takes 65536 characters. No row starts past this, and none is longer than the rest. */
    MOST_BYTES = 50000,
    MOST_TEXT_BYTES = 400,
    MOST_COMMAND_BYTES = 2000,
    MOST_ROWS = 50,
    MOST_SENTENCES = 3,
};

/* The text with its control characters made visible, and cut at a character if it is too long. */
static char *shown(const char *text, size_t most_bytes)
{
    im_buffer printable = {0};
    im_str_add_printable(&printable, text);
    if (printable.size > most_bytes) {
        for (printable.size = most_bytes; (printable.data[printable.size] & 0xC0) == 0x80;) {
            printable.size--;
        }
        im_buffer_puts(&printable, "…");
    }
    return im_buffer_take(&printable);
}

/* Whether GitHub would make a mention, an issue's link, an emoji or a web link of what is here. */
static bool starts_reference(const char *start, const char *at)
{
    return (strchr("@#:", *at) && at[1] && at[1] != ' ' && (*at != ':' || !isdigit((uint8_t)at[1])))
        || (*at == '.' && at - start >= 3 && strncmp(at - 3, "www", 3) == 0);
}

static void add_text(im_buffer *out, const char *raw)
{
    char *text = shown(raw, MOST_TEXT_BYTES);
    for (const char *at = text; *at; at++) {
        bool inner = *at == '_' && at > text && isalnum((uint8_t)at[-1]) && isalnum((uint8_t)at[1]);
        im_buffer_puts(out, !inner && strchr("\\`*_[]<>&|~$", *at) ? "\\" : "");
        im_buffer_putc(out, *at);
        /* Those are found after escapes are undone, but not across a comment. */
        im_buffer_puts(out, starts_reference(text, at) ? "<!---->" : "");
    }
    free(text);
}

static void add_row(im_buffer *out, const im_table *table, const bool *used, size_t row)
{
    for (size_t column = 0; column < table->columns; column++) {
        const struct im_cell *cell = &table->cells[row * table->columns + column];
        const char *mark =
            *cell->text && (cell->style == IM_GOOD || cell->style == IM_BAD) ? "**" : "";
        if (used[column]) {
            im_buffer_printf(out, "| %s", mark);
            add_text(out, cell->text);
            im_buffer_printf(out, "%s ", mark);
        }
    }
    im_buffer_puts(out, "|\n");
}

static void add_table(im_buffer *out, const im_table *table)
{
    size_t rows = table->count / table->columns;
    bool *used = im_alloc(table->columns, sizeof *used);
    for (size_t column = 0; column < table->columns; column++) {
        used[column] = im_table_column_used(table, column);
    }
    add_row(out, table, used, 0);
    for (size_t column = 0; column < table->columns; column++) {
        im_buffer_puts(out, !used[column]                       ? ""
                            : table->left_aligned >> column & 1 ? "|:--"
                                                                : "|--:");
    }
    im_buffer_puts(out, "|\n");
    size_t row = 1;
    while (row < rows && row <= MOST_ROWS && out->size < MOST_BYTES) {
        add_row(out, table, used, row++);
    }
    if (row < rows) {
        im_buffer_printf(out, "\nAnd %zu more; `--export-csv` and `--export-json` hold all.\n",
                         rows - row);
    }
    im_buffer_putc(out, '\n');
    free(used);
}

static void add_sections(im_buffer *out, im_sections *sections)
{
    for (size_t i = 0; i < sections->count && out->size < MOST_BYTES; i++) {
        const im_section *section = &sections->items[i];
        im_buffer_puts(out, "#### ");
        add_text(out, section->title);
        im_buffer_puts(out, "\n\n");
        if (section->table.count > section->table.columns) {
            add_table(out, &section->table);
        }
        if (section->note.size) {
            add_text(out, section->note.data);
            im_buffer_puts(out, "\n\n");
        }
    }
    im_sections_free(sections);
}

/* Many verdicts read better in the table alone. */
static void add_verdicts(im_buffer *out, const im_result *result)
{
    size_t count = 0;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        count += at.record->comparison.made;
    }
    for (im_case_cursor at = {0}; count <= MOST_SENTENCES && im_result_next_case(result, &at);) {
        im_buffer phrase = {0};
        if (at.record->comparison.made) {
            im_phrase_verdict(&phrase, at.record, at.group);
            im_buffer_puts(&phrase, at.record->outputs.compared ? "; " : "");
            im_phrase_agreement(&phrase, &at.record->outputs);
            /* The tags keep a name from starting a list or a heading. */
            im_buffer_puts(out, "<b>");
            add_text(out, phrase.data);
            im_buffer_puts(out, "</b>\n\n");
        }
        im_buffer_free(&phrase);
    }
}

static void add_command(im_buffer *out, const char *command)
{
    char *text = shown(command, MOST_COMMAND_BYTES);
    /* It is one line that starts with our name, so it cannot close the fence. */
    im_buffer_printf(out, "```\n%s\n```\n\n", text);
    free(text);
}

static void add_runs(im_buffer *out, const im_result *result)
{
    im_runs runs = im_runs_of(result);
    for (size_t i = 0; i < runs.count && out->size < MOST_BYTES; i++) {
        im_buffer_puts(out, "System");
        if (runs.items[i].file) {
            im_buffer_puts(out, " of ");
            add_text(out, runs.items[i].file);
        }
        im_buffer_puts(out, ": ");
        add_text(out, runs.items[i].system.data);
        im_buffer_puts(out, "\n\n");
        add_command(out, runs.items[i].command.data);
    }
    im_runs_free(&runs);
}

static void format(const im_result *result, im_buffer *out)
{
    im_sections sections = {0};
    im_result part = {0};
    add_verdicts(out, result);
    im_sections_gate(&sections, result);
    for (size_t next = 0; im_result_next_part(result, &next, &part);) {
        (json_object_get(part.details, "compare") ? im_sections_changes
                                                  : im_sections_figures)(&sections, &part);
    }
    im_sections_diagnosis(&sections, result);
    im_sections_remarks(&sections, result);
    add_sections(out, &sections);

    im_buffer_puts(out, "<details><summary>Inputs, system and command</summary>\n\n");
    add_runs(out, result);
    im_sections_inputs(&sections, result);
    add_sections(out, &sections);
    im_buffer_puts(out, "</details>\n");
    if (out->size >= MOST_BYTES) {
        im_buffer_puts(out, "\nCut to fit a comment; `--export-html` holds more.\n");
    }
}

static const im_option_set options = {
    "Reports",
    (const im_option[]){
        {"export-markdown", "FILE", IM_OPTION_TEXT,
         .help = "save a summary that fits a comment on a pull request"},
        {0},
    },
};

const im_report im_markdown_report = {
    .options = &options, .key = "export_markdown", .format = format};
