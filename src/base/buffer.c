#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

/* Lengthens the buffer, and returns where the new bytes go. */
static char *extend(im_buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->capacity - buffer->size <= size) {
        buffer->capacity = IM_MAX(2 * buffer->capacity, buffer->size + size + 32);
        buffer->data = im_realloc(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void im_buffer_add(im_buffer *buffer, const void *data, size_t size)
{
    char *place = extend(buffer, size);
    if (size) {
        memcpy(place, data, size);
    }
}

void im_buffer_puts(im_buffer *buffer, const char *text)
{
    im_buffer_add(buffer, text, strlen(text));
}

void im_buffer_putc(im_buffer *buffer, char c)
{
    *extend(buffer, 1) = c;
}

void im_buffer_vprintf(im_buffer *buffer, const char *format, va_list args)
{
    char small[128];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(small, sizeof small, format, args);
    if (length >= (int)sizeof small) {
        vsnprintf(extend(buffer, (size_t)length), (size_t)length + 1, format, again);
    } else if (length >= 0) {
        im_buffer_add(buffer, small, (size_t)length);
    }
    va_end(again);
}

void im_buffer_printf(im_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(buffer, format, args);
    va_end(args);
}

void im_buffer_separate(im_buffer *buffer, const char *separator)
{
    if (buffer->size) {
        im_buffer_puts(buffer, separator);
    }
}

const char *im_buffer_text(const im_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

im_bytes im_buffer_bytes(const im_buffer *buffer)
{
    return (im_bytes){(const uint8_t *)im_buffer_text(buffer), buffer->size};
}

char *im_buffer_take(im_buffer *buffer)
{
    char *text = buffer->data ? buffer->data : im_alloc(1, 1);
    *buffer = (im_buffer){0};
    return text;
}

void im_buffer_free(im_buffer *buffer)
{
    free(buffer->data);
    *buffer = (im_buffer){0};
}
