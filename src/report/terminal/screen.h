/* Writes to a terminal. Whatever passes through here is shown and never obeyed. */
#pragma once

#include "base/buffer.h"

typedef enum {
    IM_PLAIN,
    IM_BOLD,
    IM_DIM,
    IM_GOOD,
    IM_BAD,
    IM_CAUTION,
} im_style;

typedef struct {
    im_buffer *out;
    bool colour;
} im_screen;

/* Whether the descriptor is a terminal whose user has not asked for no colour. */
bool im_screen_has_colour(int descriptor);

/* Control characters are escaped, newlines too: end a line with im_screen_line. */
void im_screen_print(const im_screen *screen, im_style style, const char *format, ...)
    IM_PRINTF(3, 4);
/* Prints the phrase and empties its buffer. */
void im_screen_phrase(const im_screen *screen, im_style style, im_buffer *phrase);
/* A message that may have several lines, and the end of the last. */
void im_screen_message(const im_screen *screen, const char *message);
void im_screen_line(const im_screen *screen);

/* Cells go in row by row. Zero, with `columns` set, is an empty table. */
typedef struct {
    size_t columns;
    uint64_t left_aligned; /* a bit for each column */
    struct im_cell {
        char *text;
        im_style style;
    } *cells;
    size_t count;
} im_table;

void im_table_cell(im_table *table, im_style style, const char *format, ...) IM_PRINTF(3, 4);
/* Leaves out a column that has only its heading, and frees the cells. */
void im_table_print(im_table *table, const im_screen *screen);
