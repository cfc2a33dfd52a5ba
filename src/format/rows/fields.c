#include "format/rows/fields.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

enum {
    NAMES_LISTED = 12
};

static int folded(char c)
{
    return c == ' ' || c == '-' ? '_' : tolower((unsigned char)c);
}

bool im_field_matches(const char *name, const char *wanted)
{
    size_t length = im_rows_trim(&name, strlen(name));
    size_t same = 0;
    while (same < length && folded(name[same]) == folded(wanted[same])) {
        same++;
    }
    return same == length && !wanted[same];
}

bool im_field_is_usual(const char *name)
{
    static const char *const usual[] = {"text",   "sentence", "prompt",  "content",    "question",
                                        "query",  "input",    "body",    "document",   "passage",
                                        "review", "message",  "context", "instruction"};
    for (size_t i = 0; i < IM_COUNT(usual); i++) {
        if (im_field_matches(name, usual[i])) {
            return true;
        }
    }
    return false;
}

void im_field_count(im_field *field, const char *value)
{
    bool letter = false;
    bool space = false;
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        letter = letter || isalpha(*c) || *c >= 0xC3;
        space = space || *c == ' ' || *c >= 0xC3;
    }
    field->filled += *value != '\0';
    field->wordy += letter && space;
    field->numeric += *value && !value[strspn(value, "0123456789+-.,")];
}

bool im_field_has_words(im_field field)
{
    return field.wordy * 3 > field.filled;
}

/* Sentences and a usual name count alike, so one field with each leaves a choice. */
static int claim(im_field field, const char *wanted)
{
    const char *name = wanted ? wanted : "text";
    if (im_field_matches(field.name, name)) {
        return 3 + im_str_equal(field.name, name);
    }
    bool usual = im_field_is_usual(field.name) && field.numeric * 2 <= field.filled;
    return wanted ? 0 : usual + im_field_has_words(field);
}

bool im_field_choose(const im_field *fields, size_t count, const char *wanted, size_t *chosen,
                     im_error *err)
{
    bool tied = false;
    *chosen = 0;
    for (size_t i = 1; i < count; i++) {
        int lead = claim(fields[i], wanted) - claim(fields[*chosen], wanted);
        *chosen = lead > 0 ? i : *chosen;
        tied = lead == 0 || (tied && lead < 0);
    }
    if (!tied && (!wanted || claim(fields[*chosen], wanted))) {
        return true;
    }
    im_buffer names = {0};
    for (size_t i = 0; i < IM_MIN(count, NAMES_LISTED); i++) {
        im_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", fields[i].name);
    }
    im_buffer_puts(&names, count > NAMES_LISTED ? " and more" : "");
    im_error_write(err, "give --text-field one of these: %s", im_buffer_text(&names));
    im_buffer_free(&names);
    return wanted ? im_fail(err, "no one field is \"%s\"; %s", wanted, err->message)
                  : im_fail(err, "cannot tell which field is the text; %s", err->message);
}

size_t im_rows_trim(const char **text, size_t length)
{
    while (length && isspace((unsigned char)(*text)[length - 1])) {
        length--;
    }
    size_t before = length ? strspn(*text, " \t\n\v\f\r") : 0;
    *text += before;
    return length - before;
}

void im_rows_add(im_rows *rows, size_t place, const char *text, size_t length)
{
    if (text && im_rows_trim(&(const char *){text}, length)) {
        size_t count = rows->count;
        *IM_PUSH(rows->places, count) = place;
        *IM_PUSH(rows->texts, rows->count) = im_str_copy_n(text, length);
    }
}
