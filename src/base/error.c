#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void store(im_error *err, const char *text)
{
    size_t length = strlen(text);
    if (length >= sizeof err->message) {
        length = sizeof err->message - 1;
        while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) {
            length--;
        }
    }
    memcpy(err->message, text, length);
    err->message[length] = '\0';
}

void im_error_write(im_error *err, const char *format, ...)
{
    char text[sizeof err->message + 4];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    store(err, text);
}

void im_error_prefix(im_error *err, const char *format, ...)
{
    char context[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    im_error_write(err, "%s: %s", context, err->message);
}
