#include "host/linux/probe.h"

#if defined(__linux__)
#include "base/str.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

char *im_probe_read(const char *root, const char *path)
{
    enum {
        MOST_BYTES = 16384
    };
    char *full = im_str_format("%s%s", root, path);
    FILE *file = fopen(full, "re");
    free(full);
    if (!file) {
        return NULL;
    }
    char text[MOST_BYTES];
    size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    while (size && isspace((unsigned char)text[size - 1])) {
        size--;
    }
    return im_str_copy_n(text, size);
}

char *im_probe_field(const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        size_t gap = im_str_starts(line, key) ? strspn(line + strlen(key), " \t:=\"") : 0;
        if (gap) {
            const char *value = line + strlen(key) + gap;
            return im_str_copy_n(value, strcspn(value, "\"\n"));
        }
    }
    return NULL;
}

double im_probe_number(const char *text, const char *key, double fallback)
{
    char *field = key ? im_probe_field(text, key) : im_str_copy(text);
    char *end = field;
    double value = field ? strtod(field, &end) : 0;
    value = end == field ? fallback : value;
    free(field);
    return value;
}
#endif
