/* A document as a terminal's text. Lines are broken between words, and never between a number and
 * its unit, so only a word that is wider than the terminal can pass its edge. */
#pragma once

#include "document/document.h"

typedef struct {
    bool colour;
    size_t width; /* 0 for no limit */
} im_terminal;

/* The width is COLUMNS, else the terminal's own. A pipe or a file has none, and no colour. */
im_terminal im_terminal_at(int descriptor);
void im_terminal_render(const im_document *document, im_terminal terminal, im_buffer *out);
