#include "base/str.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

char *im_str_copy(const char *text)
{
    return text ? im_memdup(text, strlen(text) + 1) : NULL;
}

char *im_str_copy_n(const char *text, size_t length)
{
    im_buffer copy = {0};
    im_buffer_add(&copy, text, length);
    return im_buffer_take(&copy);
}

char *im_str_format(const char *format, ...)
{
    im_buffer text = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&text, format, args);
    va_end(args);
    return im_buffer_take(&text);
}

bool im_str_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool im_str_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool im_str_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}

size_t im_utf8_decode(im_bytes bytes, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes.size == 0) {
        return 0;
    }
    uint32_t lead = bytes.data[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (length == 0 || length > bytes.size || lead > 0xF4) {
        return 0;
    }
    uint32_t value = length == 1 ? lead : lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes.data[i] & 0xC0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes.data[i] & 0x3FU);
    }
    if (value < least[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
        return 0;
    }
    *code_point = value;
    return length;
}

static bool steers_terminal(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E)
        || (c >= 0x2066 && c <= 0x2069);
}

void im_str_add_printable_lines(im_buffer *out, const char *text, const char *indent)
{
    im_bytes rest = {(const uint8_t *)text, strlen(text)};
    while (rest.size) {
        uint32_t c = 0;
        size_t length = im_utf8_decode(rest, &c);
        if (length == 0) {
            length = 1;
            im_buffer_printf(out, "\\x%02x", rest.data[0]);
        } else if (c == '\n' && indent) {
            im_buffer_printf(out, "\n%s", indent);
        } else if (steers_terminal(c)) {
            im_buffer_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        } else {
            im_buffer_add(out, rest.data, length);
        }
        rest = (im_bytes){rest.data + length, rest.size - length};
    }
}

void im_str_add_printable(im_buffer *out, const char *text)
{
    im_str_add_printable_lines(out, text, NULL);
}

void im_str_add_shell_word(im_buffer *out, const char *text)
{
    bool plain = *text != '\0';
    for (const char *c = text; *c; c++) {
        plain = plain && (isalnum((unsigned char)*c) || strchr("%+,-./:=@_", *c));
    }
    if (plain) {
        im_buffer_puts(out, text);
        return;
    }
    im_buffer_putc(out, '\'');
    for (const char *c = text; *c; c++) {
        if (*c == '\'') {
            im_buffer_puts(out, "'\\'");
        }
        im_buffer_putc(out, *c);
    }
    im_buffer_putc(out, '\'');
}

/* Levenshtein distance, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t width = strlen(b);
    size_t *row = im_alloc(width + 1, sizeof *row);
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t swap = diagonal + (strncasecmp(a, &b[j - 1], 1) != 0);
            size_t gap = IM_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = IM_MIN(swap, gap);
        }
    }
    size_t distance = row[width];
    free(row);
    return distance;
}

void im_nearest_offer(im_nearest *nearest, const char *candidate)
{
    enum {
        LONGEST = 256
    };
    size_t length = strlen(nearest->typed);
    if (length > LONGEST || strlen(candidate) > LONGEST) {
        return;
    }
    bool abbreviated = length >= 3 && im_str_starts(candidate, nearest->typed);
    size_t distance = abbreviated ? 1 : edit_distance(nearest->typed, candidate);
    if (distance <= (length + 2) / 3 && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
