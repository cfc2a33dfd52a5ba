/* Titled tables, made once and shown alike in the terminal, in Markdown and on the page. */
#pragma once

#include "report/terminal/screen.h"
#include "result/result.h"

/* The title and the note hold users' text as it is; the table's first row has the headings. */
typedef struct {
    char *title;
    im_table table;
    im_buffer note;
} im_section;

typedef struct {
    im_section *items;
    size_t count;
} im_sections;

/* Takes the title. The headings are joined by tabs, and "<" before one aligns its column to the
 * left. The pointer holds until the next section is added. */
im_section *im_sections_add(im_sections *sections, char *title, const char *headings);
void im_sections_free(im_sections *sections);
/* Prints them for a terminal, and frees them. */
void im_sections_print(im_sections *sections, const im_screen *screen);

/* Whether a column has anything under its heading. */
bool im_table_column_used(const im_table *table, size_t column);
void im_table_text(im_table *table, const char *text);
/* A cell with the case's verdict, its status if it is not ok, or "reference". */
void im_table_verdict(im_table *table, const im_case *record, const im_group *group);

/* Each adds nothing unless the result has something for it. */

/* What `compare` found, and the cases that only one side has. */
void im_sections_changes(im_sections *sections, const im_result *result);
/* The gate's checks; of many, those that did not pass. */
void im_sections_gate(im_sections *sections, const im_result *result);
/* What --profile and --explain found. */
void im_sections_diagnosis(im_sections *sections, const im_result *result);
/* Failures, then warnings. */
void im_sections_remarks(im_sections *sections, const im_result *result);

/* A row for each case of one run and, if only a few have stages, a table of those for each. */
void im_sections_figures(im_sections *sections, const im_result *result);
void im_sections_inputs(im_sections *sections, const im_result *result);

/* Where and how each run behind a result was made. */
typedef struct {
    const char *file; /* borrowed; NULL for a run that is the whole result */
    im_buffer system;
    im_buffer command; /* quoted for a POSIX shell */
} im_run;

typedef struct {
    im_run *items;
    size_t count;
} im_runs;

im_runs im_runs_of(const im_result *result);
void im_runs_free(im_runs *runs);
