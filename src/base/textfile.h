/* Reads text files as people save them, into UTF-8 with LF line ends. */
#pragma once

#include "base/buffer.h"

enum {
    IM_TEXTFILE_MAX_BYTES = 1 << 30
};

typedef struct {
    /* Names the encoding of text in a script other than Latin, for iconv. The caller frees it. */
    char *(*detect)(im_bytes bytes);
    const char *phrase; /* set to say what was guessed, if anything was */
} im_guessing;

/* Takes UTF-8, UTF-16 and UTF-32 with or without a byte order mark, and CRLF or CR line ends.
 * Damaged sequences become U+FFFD, and Latin script that is not UTF-8 is read as Windows-1252.
 * Other encodings are refused if `guessing` is NULL, and binary data always is. The text is
 * appended, and holds no NUL. */
bool im_textfile_decode(im_bytes bytes, im_buffer *text, im_guessing *guessing, im_error *err);

/* The same for a file or a pipe. Messages name the path. */
bool im_textfile_read(const char *path, im_buffer *text, im_error *err);
bool im_textfile_read_with(const char *path, im_buffer *text, im_guessing *guessing, im_error *err);

/* Has uchardet detect the encoding. `guess` gets the phrase, or NULL. Not for workers. */
bool im_textfile_read_guessing(const char *path, im_buffer *text, const char **guess,
                               im_error *err);
