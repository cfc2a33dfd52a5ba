/* Rows from JSON Lines, or from one JSON value that holds a list. */
#include "format/rows/fields.h"

#include "base/jsonfile.h"
#include "base/str.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* The code unit that an escape such as \u00e9 stands for, or -1 if there is none. */
static long escaped(const char *at)
{
    bool is_one = im_str_starts(at, "\\u") && strspn(at + 2, "0123456789abcdefABCDEF") >= 4;
    return is_one ? strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16) : -1;
}

/* Whether jansson would refuse the number for its size. */
static bool overflows(const char *number, size_t length)
{
    return length >= strlen("1e999")
        && (strspn(number, "0123456789") > 18 || isinf(strtod(number, NULL)));
}

/* Overwrites what is valid JSON but beyond jansson: huge numbers, whose values do not matter here,
 * and NUL and lone surrogates, which become U+FFFD. */
static void make_readable(char *text)
{
    for (bool quoted = false; *text; text += *text == '\\' && text[1] ? 2 : 1) {
        long unit = escaped(text);
        size_t number = !quoted && isdigit((uint8_t)*text) ? strspn(text, "0123456789.eE+-") : 0;
        if (number) {
            memset(text + 1, ' ', overflows(text, number) ? number - 1 : 0);
            text += number - 1;
        } else if ((unit & ~0x3FF) == 0xD800 && (escaped(text + 6) & ~0x3FF) == 0xDC00) {
            text += 6;
        } else if ((unit & ~0x7FF) == 0xD800 || unit == 0) {
            memcpy(text + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        }
        quoted = *text != '\n' && quoted != (*text == '"');
    }
}

/* Of a key given twice the last counts, as in Python. */
static bool parse(const char *text, size_t size, size_t line, json_t **json, im_error *err)
{
    *json = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    return *json || im_jsonfile_parse((im_bytes){(const uint8_t *)text, size}, line, json, err);
}

static json_t *member(json_t *value, const char *name)
{
    bool is_index = json_is_array(value) && *name && !name[strspn(name, "0123456789")];
    json_t *found =
        is_index ? json_array_get(value, strtoul(name, NULL, 10)) : json_object_get(value, name);
    for (void *at = json_object_iter(value); at && !found; at = json_object_iter_next(value, at)) {
        const char *key = json_object_iter_key(at);
        found = im_field_matches(key, name) ? json_object_iter_value(at) : NULL;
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

/* A list or an object counts as its JSON, which has words if a string in it has. */
static void count_value(im_field *field, json_t *value)
{
    const char *text = json_is_null(value) ? "" : json_string_value(value);
    char *dumped = text ? NULL : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    im_field_count(field, dumped ? dumped : text ? text : "");
    free(dumped);
}

/* Goes over the items of a list, or else over the lines of a text, of which it holds one parsed. */
typedef struct {
    json_t *list;
    const char *lines; /* the rest of them */
    size_t place;      /* of `row`, from 1 */
    json_t *row;
    bool any, broken;
} walk;

/* A line that holds no value gives null. A fault before the first value leaves `err` alone, since
 * the text is then one value that spans lines. */
static void parse_line(walk *at, im_error *err)
{
    const char *line = at->lines;
    const char *start = line;
    size_t size = strcspn(line, "\n");
    size_t length = im_rows_trim(&start, size);
    at->lines += size + (line[size] != '\0');
    at->row = json_null();
    if (length && !strchr("#`", *start) && !im_str_starts(start, "//")) {
        size_t end = (size_t)(start - line) + length - (start[length - 1] == ',');
        at->broken = !parse(line, end, at->place, &at->row, at->any ? err : &(im_error){0});
        at->any = true;
    }
}

/* False at the end, or at a line that is `broken`. Whoever stops sooner releases the row. */
static bool next_row(walk *at, im_error *err)
{
    json_decref(at->row);
    at->row = json_incref(json_array_get(at->list, at->place++));
    if (!at->list && *at->lines) {
        parse_line(at, err);
    }
    return at->row != NULL;
}

static bool choose_key(walk at, const char *wanted, im_rows *rows, im_error *err)
{
    json_t *places = json_object();
    im_field *fields = NULL;
    size_t count = 0;
    bool found = false;
    while (!found && next_row(&at, err)) {
        const char *key = NULL;
        json_t *value = NULL;
        found = wanted && follow(at.row, wanted);
        json_object_foreach (at.row, key, value) {
            if (!json_object_get(places, key)) {
                im_json_set_int(places, key, (int64_t)count);
                IM_PUSH(fields, count)->name =
                    json_object_iter_key(json_object_iter_at(places, key));
            }
            count_value(&fields[im_json_int(places, key, 0)], value);
        }
    }
    size_t chosen = 0;
    bool ok =
        !at.broken && (found || !count || im_field_choose(fields, count, wanted, &chosen, err));
    rows->field = im_str_copy(found || !count ? wanted : fields[chosen].name);
    json_decref(at.row);
    json_decref(places);
    free(fields);
    return ok;
}

static bool add_row(const walk *at, bool any_value, im_rows *rows, im_error *err)
{
    json_t *row = at->row;
    bool has_fields =
        rows->field && (json_object_size(row) || json_is_array(row) || json_is_string(row));
    json_t *value = has_fields ? follow(row, rows->field) : row;
    if (!value) {
        return im_fail(err, "has no \"%s\"; add it, or name another field", rows->field);
    }
    if (any_value && (json_is_number(value) || json_is_boolean(value))) {
        char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        im_rows_add(rows, at->place, dumped, strlen(dumped));
        free(dumped);
        return true;
    }
    im_rows_add(rows, at->place, json_string_value(value), json_string_length(value));
    return json_is_string(value) || json_is_null(value) || (json_is_object(row) && !has_fields)
        || im_fail(err,
                   "its %s is not a string; give %s a path to one, such as "
                   "messages.0.content",
                   any_value ? "label" : "text", any_value ? "--labels" : "--text-field");
}

static bool read_rows(walk at, const char *wanted, bool any_value, im_rows *rows, im_error *err)
{
    bool ok = choose_key(at, wanted, rows, err);
    /* The field of a lone row may be a whole column. */
    json_t *column = rows->field ? follow(json_array_get(at.list, 0), rows->field) : NULL;
    if (ok && json_array_size(at.list) == 1 && json_is_array(column)) {
        free(rows->field);
        rows->is_column = true;
        return read_rows((walk){.list = column}, NULL, any_value, rows, err);
    }
    while (ok && next_row(&at, err)) {
        ok = add_row(&at, any_value, rows, err)
          || im_error_context(err, "%s %zu", at.list ? "item" : "line", at.place);
    }
    json_decref(at.row);
    return ok && !at.broken;
}

/* The only list in an object such as {"data": [...]} that is no row. Beside sentences, a list of
 * labels does not count. */
static json_t *list_in(json_t *whole, const char *wanted)
{
    json_t *list = NULL;
    size_t lists = 0;
    bool is_row = wanted && follow(whole, wanted);
    im_field all = {0};
    count_value(&all, whole);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (whole, key, value) {
        im_field field = {0};
        count_value(&field, value);
        is_row |= im_field_is_usual(key) && field.filled > field.numeric;
        bool may_be = field.wordy == all.wordy || json_is_object(json_array_get(value, 0));
        list = json_is_array(value) && may_be ? value : list;
        lists += list == value;
    }
    return lists == 1 && !is_row ? list : NULL;
}

bool im_rows_from_json(const char *text, const char *field, bool any_value, im_rows *rows,
                       im_error *err)
{
    char *copy = im_str_copy_n(text, strlen(text));
    make_readable(copy);
    json_t *whole = NULL;
    json_t *alone = json_array();
    walk start = {.lines = copy};
    if (parse(copy, strlen(copy), 1, &whole, err)) {
        json_t *list = json_is_array(whole) ? whole : list_in(whole, field);
        json_array_append_new(alone, whole);
        start.list = list ? list : alone;
    }
    bool ok = read_rows(start, field, any_value, rows, err);
    json_decref(alone);
    free(copy);
    return ok;
}
