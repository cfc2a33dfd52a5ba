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
    im_bytes trimmed = im_rows_trim(name, strlen(name));
    size_t same = 0;
    while (same < trimmed.size && folded((char)trimmed.data[same]) == folded(wanted[same])) {
        same++;
    }
    return same == trimmed.size && !wanted[same];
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

bool im_field_has_words(const char *value)
{
    bool letter = false;
    bool space = false;
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        letter = letter || isalpha(*c) || *c >= 0xC3;
        space = space || *c == ' ' || *c >= 0xC3;
    }
    return letter && space;
}

static bool is_exactly(const im_field *field, const char *wanted)
{
    return im_str_equal(field->name, wanted);
}

static bool is_loosely(const im_field *field, const char *wanted)
{
    return im_field_matches(field->name, wanted);
}

static bool is_wordy(const im_field *field, const char *wanted __attribute__((unused)))
{
    return field->has_words;
}

static bool is_usual(const im_field *field, const char *wanted __attribute__((unused)))
{
    return im_field_is_usual(field->name);
}

static bool cannot_choose(const im_field *fields, size_t count, const char *wanted, im_error *err)
{
    im_buffer names = {0};
    for (size_t i = 0; i < IM_MIN(count, NAMES_LISTED); i++) {
        im_buffer_separate(&names, ", ");
        im_buffer_printf(&names, "\"%s\"", fields[i].name);
    }
    im_buffer_puts(&names, count > NAMES_LISTED ? " and more" : count ? "" : "none");
    if (wanted) {
        im_error_write(err, "no one field is \"%s\"; give --text-field one of these: %s", wanted,
                       im_buffer_text(&names));
    } else {
        im_error_write(err,
                       "cannot tell which field is the text; give --text-field one of these: %s",
                       im_buffer_text(&names));
    }
    im_buffer_free(&names);
    return false;
}

bool im_field_choose(const im_field *fields, size_t count, const char *wanted, size_t *chosen,
                     im_error *err)
{
    /* The first test that fits exactly one field decides. */
    static bool (*const tests[])(const im_field *, const char *) = {is_exactly, is_loosely,
                                                                    is_wordy, is_usual};
    for (size_t test = 0; test < (wanted ? 2 : IM_COUNT(tests)); test++) {
        size_t fitting = 0;
        for (size_t i = 0; i < count; i++) {
            if (tests[test](&fields[i], wanted ? wanted : "text")) {
                *chosen = i;
                fitting++;
            }
        }
        if (fitting == 1) {
            return true;
        }
    }
    *chosen = 0;
    return (count == 1 && !wanted) || cannot_choose(fields, count, wanted, err);
}

im_bytes im_rows_trim(const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    while (length && isspace((unsigned char)*text)) {
        text++;
        length--;
    }
    return (im_bytes){(const uint8_t *)text, length};
}

void im_rows_add(im_rows *rows, im_bytes text)
{
    if (im_rows_trim((const char *)text.data, text.size).size) {
        *IM_PUSH(rows->texts, rows->count) = im_str_copy_n((const char *)text.data, text.size);
    }
}
