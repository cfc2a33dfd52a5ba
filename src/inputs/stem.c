#include "inputs/stem.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_FILE_NAME = 240
};

char *im_stem_for(const char *name, size_t position)
{
    im_buffer stem = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool plain = *at >= ' ' && !strchr("/\\%", *at) && (*at != '.' || stem.size);
        im_buffer_printf(&stem, plain ? "%c" : "%%%02X", *at);
    }
    if (stem.size == 0 || stem.size > MAX_FILE_NAME) {
        im_buffer_free(&stem);
        im_buffer_printf(&stem, "input_%zu", position);
    }
    return im_buffer_take(&stem);
}

char *im_stem_name_in(const char *file)
{
    const char *end = strrchr(file, '.');
    im_buffer name = {0};
    for (const char *at = file; at < end; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            im_buffer_putc(&name, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += 2;
        } else {
            im_buffer_putc(&name, *at);
        }
    }
    return im_buffer_take(&name);
}
