/* Small operations on NUL-terminated text. */
#pragma once

#include "base/buffer.h"

/* The caller frees what these return. im_str_copy(NULL) is NULL. */
char *im_str_copy(const char *text);
char *im_str_copy_n(const char *text, size_t length) IM_NEVER_NULL;
char *im_str_format(const char *format, ...) IM_PRINTF(1, 2) IM_NEVER_NULL;

/* NULL equals nothing, not even NULL. */
bool im_str_equal(const char *a, const char *b);
bool im_str_starts(const char *text, const char *prefix);
/* Ignores ASCII letter case, since it serves for file extensions. */
bool im_str_ends(const char *text, const char *suffix);

/* The length of the valid UTF-8 character that starts the bytes, or 0 if there is none. */
size_t im_utf8_decode(im_bytes bytes, uint32_t *code_point);

/* Adds text so that a terminal shows it and does not obey it: control characters, direction
 * overrides and invalid bytes become escapes such as \x1b. */
void im_str_add_printable(im_buffer *out, const char *text);
/* The same for a message of several lines; each line after the first gets the indent. */
void im_str_add_printable_lines(im_buffer *out, const char *text, const char *indent);
/* Adds text as one word of a POSIX shell, quoted only if it must be. */
void im_str_add_shell_word(im_buffer *out, const char *text);

/* Finds the likeliest intended word: set `typed`, offer every candidate, then read `best`, which
 * stays NULL when none is close. */
typedef struct {
    const char *typed;
    const char *best;
    size_t distance;
} im_nearest;

void im_nearest_offer(im_nearest *nearest, const char *candidate);
