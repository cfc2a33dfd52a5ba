#include "base/jsonfile.h"

#include "base/str.h"
#include "base/textfile.h"

#include <ctype.h>
#include <string.h>

/* The length of the string or comment at `text`, or 0. An unclosed comment is left to the parser.
 */
static size_t opaque_length(const char *text)
{
    if (text[0] == '"') {
        size_t length = 1;
        while (text[length] && text[length] != '"') {
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        }
        return length + (text[length] == '"');
    }
    if (text[0] == '#' || im_str_starts(text, "//")) {
        return strcspn(text, "\n");
    }
    const char *end = im_str_starts(text, "/*") ? strstr(text + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - text) : 0;
}

static void blank(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        text[i] = text[i] == '\n' ? '\n' : ' ';
    }
}

/* Rewrites what strict JSON forbids. Lines and columns stay, but for one column after a NaN. */
static void make_strict(char *text, bool finite, im_buffer *strict)
{
    size_t comma = 0; /* the place after a comma that follows a value and precedes nothing yet */
    char last = '[';
    while (*text) {
        size_t length = opaque_length(text);
        if (length && *text != '"') {
            blank(text, length);
        } else if (im_str_starts(text, "/*")) {
            length = strlen(text);
        } else if (!finite
                   && (im_str_starts(text, "Infinity") || im_str_starts(text, "-Infinity")
                       || im_str_starts(text, "NaN"))) {
            size_t word = strspn(text, "-InfityNa");
            im_buffer_printf(strict, "%-*s", (int)word, "null");
            text += word;
            comma = 0;
            last = 'l';
            continue;
        }
        if (comma && (*text == ']' || *text == '}')) {
            strict->data[comma - 1] = ' ';
        }
        if (!isspace((unsigned char)*text)) {
            comma = *text == ',' && !strchr("[{,", last) ? strict->size + 1 : 0;
            last = *text;
        }
        im_buffer_add(strict, text, IM_MAX(length, 1));
        text += IM_MAX(length, 1);
    }
}

static const char *json_remedy(const json_error_t *fault)
{
    switch (json_error_code(fault)) {
    case json_error_premature_end_of_input: return "the text is empty or cut short";
    case json_error_end_of_input_expected: return "keep one JSON value there";
    case json_error_duplicate_key: return "keep one of the two";
    default: break;
    }
    if (strstr(fault->text, "near '''") || strstr(fault->text, "near '\xE2\x80")) {
        return "JSON needs plain double quotes";
    }
    return strstr(fault->text, "escape") ? "write a backslash twice" : "correct the JSON there";
}

static bool parse(im_bytes text, size_t first_line, bool finite, json_t **json, im_error *err)
{
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_error_t fault;
    *json = json_loadb((const char *)text.data, text.size, flags, &fault);
    if (!*json) {
        im_buffer strict = {0};
        char *copy = im_str_copy_n((const char *)text.data, text.size);
        make_strict(copy, finite, &strict);
        *json = json_loadb(im_buffer_text(&strict), strict.size, flags, &fault);
        free(copy);
        im_buffer_free(&strict);
    }
    return *json
        || im_fail(err, "line %zu, column %d: %s; %s",
                   first_line + (size_t)IM_MAX(fault.line - 1, 0), fault.column, fault.text,
                   json_remedy(&fault));
}

static bool load(const char *path, bool finite, json_t **json, im_error *err)
{
    im_buffer text = {0};
    *json = NULL;
    bool ok = im_textfile_read(path, &text, err)
           && (parse(im_buffer_bytes(&text), 1, finite, json, err)
               || im_error_context(err, "%s", path));
    im_buffer_free(&text);
    return ok;
}

bool im_jsonfile_parse(im_bytes text, size_t first_line, json_t **json, im_error *err)
{
    return parse(text, first_line, false, json, err);
}

bool im_jsonfile_load(const char *path, json_t **json, im_error *err)
{
    return load(path, false, json, err);
}

bool im_jsonfile_load_finite(const char *path, json_t **json, im_error *err)
{
    return load(path, true, json, err);
}
