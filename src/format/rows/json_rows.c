/* Rows from JSON Lines, or from one JSON value that holds a list. */
#include "format/rows/fields.h"

#include "base/jsonfile.h"
#include "base/str.h"

#include <string.h>

static json_t *member(json_t *value, const char *name)
{
    char *end = NULL;
    size_t index = strtoul(name, &end, 10);
    json_t *found = *name && !*end && json_is_array(value) ? json_array_get(value, index)
                                                           : json_object_get(value, name);
    for (void *at = json_object_iter(value); at && !found; at = json_object_iter_next(value, at)) {
        found =
            im_field_matches(json_object_iter_key(at), name) ? json_object_iter_value(at) : NULL;
    }
    return found;
}

static json_t *follow(json_t *value, const char *path)
{
    json_t *found = member(value, path);
    const char *dot = strchr(path, '.');
    if (found || !dot || !value) {
        return found;
    }
    char *first = im_str_copy_n(path, (size_t)(dot - path));
    found = follow(member(value, first), dot + 1);
    free(first);
    return found;
}

static bool choose_key(json_t *row, const char *wanted, im_rows *rows, im_error *err)
{
    if (wanted && follow(row, wanted)) {
        rows->field = im_str_copy(wanted);
        return true;
    }
    im_field *fields = im_alloc(json_object_size(row), sizeof *fields);
    size_t count = 0;
    size_t chosen = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (row, key, value) {
        const char *text = json_string_value(value);
        fields[count++] = (im_field){key, text && im_field_has_words(text)};
    }
    bool ok = im_field_choose(fields, count, wanted, &chosen, err);
    rows->field = ok ? im_str_copy(fields[chosen].name) : NULL;
    free(fields);
    return ok;
}

static bool add_row(json_t *row, const char *wanted, im_rows *rows, im_error *err)
{
    json_t *value = row;
    if (json_is_null(row) || (json_is_object(row) && !json_object_size(row))) {
        return true;
    }
    if (!json_is_string(row)) {
        if (!json_is_object(row) && !wanted) {
            return im_fail(err, "is neither an object nor a string; keep one of those in each row");
        }
        if (!rows->field && !choose_key(row, wanted, rows, err)) {
            return false;
        }
        value = follow(row, rows->field);
    }
    if (!value) {
        return im_fail(err, "has no \"%s\"; add it, or give another --text-field", rows->field);
    }
    if (json_is_string(value)) {
        im_rows_add(
            rows, (im_bytes){(const uint8_t *)json_string_value(value), json_string_length(value)});
    }
    return json_is_string(value) || json_is_null(value)
        || im_fail(err,
                   "\"%s\" is not a string; give --text-field a path to one, such as "
                   "messages.0.content",
                   rows->field);
}

static bool from_lines(const char *text, const char *wanted, im_rows *rows, im_error *err)
{
    bool ok = true;
    for (size_t number = 1; ok && *text; number++) {
        size_t length = strcspn(text, "\n");
        im_bytes line = im_rows_trim(text, length);
        const char *start = (const char *)line.data;
        if (line.size && *start != '#' && !im_str_starts(start, "//")
            && !im_str_starts(start, "```")) {
            json_t *row = NULL;
            size_t end = (size_t)(start - text) + line.size - (start[line.size - 1] == ',');
            ok = im_jsonfile_parse((im_bytes){(const uint8_t *)text, end}, number, &row, err)
              && (add_row(row, wanted, rows, err) || im_error_context(err, "line %zu", number));
            json_decref(row);
        }
        text += length + (text[length] == '\n');
    }
    return ok;
}

/* The list itself, or the only list in an object such as {"data": [...]} that is no row. */
static json_t *list_in(json_t *whole, const char *wanted)
{
    json_t *list = json_is_array(whole) ? whole : NULL;
    size_t lists = list != NULL;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (whole, key, value) {
        if (json_is_string(value) && im_field_is_usual(key)) {
            return NULL;
        }
        list = json_is_array(value) ? value : list;
        lists += json_is_array(value);
    }
    json_t *named = wanted && json_is_object(whole) ? follow(whole, wanted) : NULL;
    if (named) {
        return json_is_array(named) ? named : NULL;
    }
    return lists == 1 ? list : NULL;
}

static bool from_whole(json_t *whole, const char *wanted, im_rows *rows, im_error *err)
{
    json_t *list = list_in(whole, wanted);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!add_row(json_array_get(list, i), wanted, rows, err)) {
            return im_error_context(err, "item %zu", i + 1);
        }
    }
    return list || add_row(whole, wanted, rows, err);
}

/* Whether the first line opens a value and does not close it. */
static bool spans_lines(const char *text)
{
    text += strspn(text, " \t\n");
    im_bytes line = im_rows_trim(text, strcspn(text, "\n"));
    return line.size && (line.data[line.size - 1] == '[' || line.data[line.size - 1] == '{');
}

bool im_rows_from_json(const char *text, const char *field, im_rows *rows, im_error *err)
{
    json_t *whole = NULL;
    if (!im_jsonfile_parse((im_bytes){(const uint8_t *)text, strlen(text)}, 1, &whole, err)) {
        return !spans_lines(text) && from_lines(text, field, rows, err);
    }
    bool ok = from_whole(whole, field, rows, err);
    json_decref(whole);
    return ok;
}
