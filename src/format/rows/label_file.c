#include "format/rows/label_file.h"

#include "base/jsonfile.h"
#include "base/str.h"
#include "base/textfile.h"
#include "format/rows/rows.h"
#include "format/tensor/npy.h"

#include <ctype.h>
#include <string.h>

static const char *const label_names[] = {"label", "labels", "class", "target", "category", "y"};
static const char *const file_names[] = {"file",     "filename", "file_name",  "path", "file_path",
                                         "filepath", "image",    "image_path", "img",  "audio"};
static const char *const id_names[] = {"id", "image_id"};
static const char *const data_endings[] = {".jpg",  ".jpeg", ".png", ".webp", ".wav",
                                           ".flac", ".mp3",  ".ogg", ".npy",  ".npz"};

static void add(json_t *file, const char *list, const char *text, size_t length)
{
    length = im_rows_trim(&text, length);
    bool quoted = length > 1 && *text == '"' && text[length - 1] == '"';
    json_array_append_new(im_json_child_array(file, list),
                          json_stringn_nocheck(text + quoted, length - (quoted ? 2 : 0)));
}

static void add_number(json_t *file, double number)
{
    json_array_append_new(im_json_child_array(file, "labels"), json_sprintf("%.15g", number));
}

/* A row of several numbers marks its class with the only one that is not 0. */
static bool read_array(const im_tensor *array, json_t *file, im_error *err)
{
    size_t count = im_shape_count(&array->shape);
    size_t width = array->shape.rank == 2 ? (size_t)IM_MAX(array->shape.dims[1], 1) : 1;
    const char *string = array->data;
    if (array->shape.rank > 2 || (width > 1 && array->dtype == IM_STRING)) {
        return im_fail(err, "holds several values for each row; save one label for each");
    }
    for (size_t i = 0, marks = 0; i < count; i++) {
        if (array->dtype == IM_STRING) {
            add(file, "labels", string, strlen(string));
            string += strlen(string) + 1;
            continue;
        }
        double value = im_dtype_get(array->dtype, array->data, i);
        if (width == 1 || value != 0) {
            add_number(file, width == 1 ? value : (double)(i % width));
            marks++;
        }
        if ((i + 1) % width == 0 && marks != (i + 1) / width) {
            return im_fail(err, "row %zu is not one-hot; save one class for each row", i / width);
        }
    }
    return true;
}

static bool add_value(json_t *file, const json_t *value)
{
    if (json_is_string(value)) {
        add(file, "labels", json_string_value(value), json_string_length(value));
    } else if (json_is_null(value)) {
        add(file, "labels", "", 0);
    } else {
        add_number(file, json_number_value(value) + json_is_true(value));
    }
    return !json_is_object(value) && !json_is_array(value);
}

/* A list of labels, or an object from each file to its label. */
static bool read_plain_json(const char *text, json_t *file)
{
    json_t *json = NULL;
    bool ok =
        im_jsonfile_parse((im_bytes){(const uint8_t *)text, strlen(text)}, 1, &json, &(im_error){0})
        && (json_is_array(json) || json_is_object(json));
    for (size_t i = 0; ok && i < json_array_size(json); i++) {
        ok = add_value(file, json_array_get(json, i));
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json, name, value) {
        ok = ok && add_value(file, value);
        add(file, "keys", name, strlen(name));
    }
    json_decref(json);
    return ok;
}

/* The first of these fields that the text has. The reader of JSON would take a lone list for any.
 */
static bool read_field(const char *text, bool is_json, const char *const *names, size_t count,
                       im_rows *rows)
{
    bool ok = false;
    im_error ignored;
    for (size_t i = 0; !ok && i < count; i++) {
        char *quoted = im_str_format("\"%s\"", names[i]);
        im_rows_free(rows);
        ok = is_json
               ? strcasestr(text, quoted) && im_rows_from_json(text, names[i], true, rows, &ignored)
               : im_rows_from_table(text, names[i], true, rows, &ignored);
        ok = ok && rows->count;
        free(quoted);
    }
    return ok;
}

/* A row that has no label is left out. */
static bool read_columns(const char *text, bool is_json, json_t *file)
{
    im_rows labels = {0};
    im_rows keys = {0};
    bool ok = read_field(text, is_json, label_names, IM_COUNT(label_names), &labels);
    bool by_file = ok && read_field(text, is_json, file_names, IM_COUNT(file_names), &keys);
    bool by_id = ok && !by_file && read_field(text, is_json, id_names, IM_COUNT(id_names), &keys);
    json_object_set_new(file, "by_id", json_boolean(by_id));
    for (size_t i = 0, k = 0; ok && i < labels.count; i++) {
        while (k < keys.count && keys.places[k] < labels.places[i]) {
            k++;
        }
        const char *name =
            k < keys.count && keys.places[k] == labels.places[i] ? keys.texts[k] : "";
        add(file, "labels", labels.texts[i], strlen(labels.texts[i]));
        if (by_file || by_id) {
            add(file, "keys", name, strlen(name));
        }
    }
    for (size_t i = 0; ok && i < IM_COUNT(data_endings); i++) {
        if (strcasestr(text, data_endings[i])) {
            json_object_set_new(file, "names_files", json_true());
        }
    }
    im_rows_free(&labels);
    im_rows_free(&keys);
    return ok;
}

/* The length of a file's name that starts the line and is followed by a label, or 0. */
static size_t file_at_start(const char *line, size_t length)
{
    for (size_t dot = 1; dot < length; dot++) {
        size_t end = dot + 1;
        while (line[dot] == '.' && end < length && isalnum((unsigned char)line[end])) {
            end++;
        }
        bool ending = end - dot > 3 && end - dot < 6 && isalpha((unsigned char)line[dot + 1]);
        end += end < length && line[end] == '"';
        if (ending && end + 1 < length && strchr(" \t,;", line[end])) {
            return end;
        }
    }
    return 0;
}

static bool is_number(const json_t *label)
{
    const char *text = json_string_value(label);
    return text && !text[strspn(text, "0123456789+-.eE")];
}

/* A label to a line, or a file's name and then its label. A first line that is unlike all the
 * others is a header. */
static void read_lines(const char *text, json_t *file)
{
    json_t *labels = im_json_child_array(file, "labels");
    size_t numbers = 0;
    bool first_named = false;
    for (size_t size = 0; *text; text += size + (text[size] != '\0')) {
        size = strcspn(text, "\n");
        const char *line = text;
        size_t length = im_rows_trim(&line, size);
        if (length == 0 || *line == '#' || im_str_starts(line, "```")) {
            continue;
        }
        size_t name = file_at_start(line, length);
        if (name) {
            add(file, "keys", line, name);
            first_named |= json_array_size(labels) == 0;
        }
        add(file, "labels", line + name + !!name, length - name - !!name);
        numbers += is_number(json_array_get(labels, json_array_size(labels) - 1));
    }
    size_t count = json_array_size(labels);
    size_t named = json_array_size(json_object_get(file, "keys"));
    if (count > 1
        && (named ? named == count - 1 && !first_named
                  : numbers == count - 1 && !is_number(json_array_get(labels, 0)))) {
        json_array_remove(labels, 0);
    }
}

static bool check(const json_t *file, im_error *err)
{
    const json_t *keys = json_object_get(file, "keys");
    size_t count = json_array_size(json_object_get(file, "labels"));
    return (count || im_fail(err, "holds no label; give one for each row"))
        && (!keys || json_array_size(keys) == count
            || im_fail(err, "only some of its lines name a file; name one on each, or on none"));
}

bool im_label_file_parse(const char *text, json_t **file, im_error *err)
{
    const char *start = text + strspn(text, " \t\n");
    bool is_json = *start == '{' || *start == '[';
    *file = json_object();
    bool ok = read_columns(text, is_json, *file);
    if (!ok) {
        json_object_clear(*file);
        ok = !is_json || read_plain_json(text, *file)
          || im_fail(err, "is not a list of labels, an object from files to labels, or rows with a "
                          "\"label\"; save it as one of those");
    }
    if (ok && !is_json && !json_object_size(*file)) {
        read_lines(text, *file);
    }
    return ok && check(*file, err);
}

bool im_label_file_load(const char *path, json_t **file, im_error *err)
{
    im_tensor array = {0};
    im_buffer text = {0};
    const char *guess = NULL;
    bool is_array = im_str_ends(path, ".npy");
    *file = is_array ? json_object() : NULL;
    bool ok = is_array ? im_npy_load(path, &array, err)
                       : im_textfile_read_guessing(path, &text, &guess, err);
    ok = ok
      && ((is_array ? read_array(&array, *file, err) && check(*file, err)
                    : im_label_file_parse(im_buffer_text(&text), file, err))
          || im_error_context(err, "%s", path));
    im_tensor_free(&array);
    im_buffer_free(&text);
    return ok;
}
