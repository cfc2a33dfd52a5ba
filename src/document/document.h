/* What people are shown: headings, sentences, tables and charts, apart from any format. Text is
 * made printable as it goes in, so a renderer need only escape its own markup. */
#pragma once

#include "document/chart/drawing.h"

/* One style, and any of the flags after them. */
typedef enum {
    IM_PLAIN,
    IM_BOLD,
    IM_DIM,
    IM_GOOD,
    IM_BAD,
    IM_CAUTION,
    IM_STYLE_MASK = 7,

    IM_LINES = 1 << 3, /* a message, whose newlines are kept */

    /* A column has those of its first cell. Without any, it holds figures. */
    IM_KEY = 1 << 4,      /* names the row; such columns come first */
    IM_DITTO = 1 << 5,    /* a terminal leaves out a cell that repeats the one above */
    IM_WORDS = 1 << 6,    /* aligned to the left, and may wrap */
    IM_BARE = 1 << 7,     /* is understood without its heading */
    IM_NEW_LINE = 1 << 8, /* in a list, starts a line */
    IM_FOLDED = 1 << 9,   /* a page folds it away */
    IM_QUIET = 1 << 10,   /* a terminal leaves it out */
    IM_MINOR = IM_FOLDED | IM_QUIET,
} im_look;

/* Each format puts the answer where its reader looks first: at the top of a page, and at the end of
 * a terminal's output. A terminal leaves out the appendix. */
typedef enum {
    IM_BODY,
    IM_ANSWER,
    IM_APPENDIX,
} im_place;

typedef enum {
    IM_HEADING,
    IM_SENTENCE,
    IM_COMMAND, /* for a shell; it may be broken only between its spans */
    IM_TABLE,
    IM_CHARTS, /* its spans are a heading and a note */
} im_block_kind;

typedef struct {
    char *text;
    unsigned style;
} im_span;

typedef struct {
    char *heading;
    unsigned look;
    im_span *cells; /* up to its last that is not empty */
    size_t count;
} im_column;

typedef struct {
    char *caption;
    im_drawing drawing;
} im_chart;

typedef struct {
    im_block_kind kind;
    im_place place;
    im_span *spans;
    size_t span_count;

    im_column *columns;
    size_t column_count;
    size_t next_column;
    size_t row_count;
    bool listed;   /* a terminal gives each row a few lines of its own, as when a grid won't fit */
    bool headless; /* the columns need no headings */

    im_chart *charts;
    size_t chart_count;
    size_t most_charts;
    size_t omitted_charts;
} im_block;

typedef struct im_document {
    bool has_charts; /* set by the maker; without it, none is laid out */
    im_place place;  /* of the blocks to come */
    im_buffer title; /* these two are for a format that stands alone, and repeat the blocks */
    im_buffer subtitle;
    im_block **blocks;
    size_t count;
} im_document;

/* The document keeps its blocks. */
im_block *im_document_add(im_document *document, im_block_kind kind);
/* A heading, a sentence or a command, with its first span. */
im_block *im_document_say(im_document *document, im_block_kind kind, unsigned look,
                          const char *format, ...) IM_PRINTF(4, 5);
void im_block_say(im_block *block, unsigned look, const char *format, ...) IM_PRINTF(3, 4);
/* No format shows a block that has no text, row or chart. */
bool im_block_is_empty(const im_block *block);
void im_document_free(im_document *document);

/* A heading, and the table under it. */
im_block *im_document_table(im_document *document, const char *format, ...) IM_PRINTF(2, 3);
/* A cell of the first column starts a row. A new heading makes a column after that of the last
 * cell, or at the end if it is minor. A cell that is there already stays. A column whose cells are
 * all empty is not shown. */
void im_table_cell(im_block *table, const char *heading, unsigned look, const char *format, ...)
    IM_PRINTF(4, 5);
/* NULL is an empty cell. */
void im_table_text(im_block *table, const char *heading, unsigned look, const char *text);
/* Frees the text. */
void im_table_take(im_block *table, const char *heading, unsigned look, char *text);
im_span im_column_cell(const im_column *column, size_t row);
/* Whether it is shown in the grid of the table's main columns, or in that of its folded ones. */
bool im_column_is_in(const im_column *column, bool folded);
bool im_table_has_folded_columns(const im_block *table);

/* Charts of one kind. `note` may be empty. */
im_block *im_document_charts(im_document *document, const char *heading, const char *note);
/* A drawing to lay out, which holds until the next; NULL if there is no room for it. */
im_drawing *im_charts_add(im_block *charts, const char *caption);

/* The length of the text's start that ends at a character and has at most `most` bytes. */
size_t im_text_start(const char *text, size_t most);
