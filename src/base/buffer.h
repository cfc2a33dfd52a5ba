/* A growing run of bytes, for building text and binary output. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>

/* Zero is an empty buffer. Once anything was added, a NUL follows the data. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} im_buffer;

void im_buffer_add(im_buffer *buffer, const void *data, size_t size);
void im_buffer_puts(im_buffer *buffer, const char *text);
void im_buffer_putc(im_buffer *buffer, char c);
void im_buffer_printf(im_buffer *buffer, const char *format, ...) IM_PRINTF(2, 3);
void im_buffer_vprintf(im_buffer *buffer, const char *format, va_list args) IM_PRINTF(2, 0);
/* Adds the separator unless the buffer is empty. */
void im_buffer_separate(im_buffer *buffer, const char *separator);

const char *im_buffer_text(const im_buffer *buffer) IM_NEVER_NULL;
im_bytes im_buffer_bytes(const im_buffer *buffer);
/* Hands the text to the caller and leaves the buffer empty. */
char *im_buffer_take(im_buffer *buffer) IM_NEVER_NULL;
void im_buffer_free(im_buffer *buffer);
