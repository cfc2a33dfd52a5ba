/* The one way to fail: return false and leave a message that names the cause and the remedy. */
#pragma once

#include <stdbool.h>

#define IM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct {
    char message[4096]; /* cut at a character boundary when longer */
} im_error;

void im_error_write(im_error *err, const char *format, ...) IM_PRINTF(2, 3);
void im_error_prefix(im_error *err, const char *format, ...) IM_PRINTF(2, 3);

static inline bool im_failure(void)
{
    return false;
}

/* Both yield false, so that `return ok || im_fail(...)` reads as one step, and both are macros so
 * that static analysis sees it. Arguments may point into err->message. */
#define im_fail(err, ...) (im_error_write(err, __VA_ARGS__), im_failure())
/* Puts "CONTEXT: " before the message. */
#define im_error_context(err, ...) (im_error_prefix(err, __VA_ARGS__), im_failure())
