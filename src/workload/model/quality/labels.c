#include "workload/model/quality/labels.h"

#include "base/file.h"
#include "base/str.h"
#include "format/rows/label_file.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char key[] = "label_file";

bool im_labels_read(im_spec *spec, im_error *err)
{
    const char *path = im_json_text(spec->values, "labels", NULL);
    json_t *file = NULL;
    if (!path || !im_file_exists(path) || im_file_is_folder(path)) {
        return true;
    }
    bool ok = im_label_file_load(path, &file, err) || im_error_context(err, "--labels");
    json_object_set_new(spec->values, key, file);
    return ok;
}

/* A name that has two labels has none. */
static void enter(json_t *index, const char *name, json_t *label)
{
    const json_t *former = json_object_get(index, name);
    json_object_set_nocheck(index, name,
                            former && !json_equal(former, label) ? json_null() : label);
}

static const char *after_folder(const char *path)
{
    const char *slash = strpbrk(path, "/\\");
    return slash ? slash + 1 : NULL;
}

/* Either path may start further up than the other, and the label's may lack the ending. */
static json_t *label_named(const char *name, const json_t *wholes, const json_t *tails)
{
    json_t *label = json_object_get(wholes, name);
    label = label ? label : json_object_get(tails, name);
    const char *ending = strrchr(im_path_name(name), '.');
    for (const char *tail = name; !label && tail; tail = after_folder(tail)) {
        label = json_object_get(wholes, tail);
        label = label || !ending || ending < tail
                  ? label
                  : json_object_getn(wholes, tail, (size_t)(ending - tail));
    }
    return label;
}

/* Rows go by their own "id" where the labels do and the rows have one, and else by their names. */
static json_t *names_of_rows(const im_dataset *data, bool by_id)
{
    const im_feed *feed = data->maker->feed;
    json_t *names = json_array();
    if (!by_id || !feed || !feed->read_field
        || !feed->read_field(data->maker, "id", names, &(im_error){0})) {
        json_array_clear(names);
        for (size_t row = 0; row < data->row_count; row++) {
            char *name = im_dataset_name_row(data, row);
            json_array_append_new(names, json_string_nocheck(name));
            free(name);
        }
    }
    return names;
}

/* Appends a label or null for each row, and returns how many have one. */
static size_t join(const im_dataset *data, const json_t *file, json_t *values)
{
    const json_t *keys = json_object_get(file, "keys");
    json_t *names = names_of_rows(data, im_json_flag(file, "by_id"));
    json_t *wholes = json_object();
    json_t *tails = json_object();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *name = json_string_value(json_array_get(keys, i));
        json_t *label = json_array_get(json_object_get(file, "labels"), i);
        enter(wholes, name, label);
        while ((name = after_folder(name))) {
            enter(tails, name, label);
        }
    }
    size_t found = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        const char *name = json_string_value(json_array_get(names, row));
        json_t *label = name ? label_named(name, wholes, tails) : NULL;
        json_array_append(values, label ? label : json_null());
        found += label != NULL;
    }
    json_decref(names);
    json_decref(wholes);
    json_decref(tails);
    return found;
}

static double whole_number(const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    return end > text && !*end && isfinite(number) && number == floor(number) ? number : NAN;
}

/* Labels that say whose they are, in a way that matched no row, may be in any order. */
static bool check_in_order(const json_t *file, const im_spec *spec, im_error *err)
{
    const json_t *keys = json_object_get(file, "keys");
    double former = -INFINITY;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *id = json_string_value(json_array_get(keys, i));
        if (!(whole_number(id) > former)) {
            return im_fail(err,
                           "its id \"%s\" names no row; write the rows' own names, or drop the "
                           "column to match in order",
                           id);
        }
        former = whole_number(id);
    }
    return !im_json_flag(file, "names_files") || im_spec_given(spec, "text")
        || im_fail(err, "it names files in an unknown column; call that column \"file\"");
}

static bool gather(const im_dataset *data, json_t *values, im_error *err)
{
    const im_feeding *maker = data->maker;
    const char *typed = im_json_text(maker->spec->values, "labels", "");
    const json_t *file = json_object_get(maker->spec->values, key);
    json_t *listed = json_object_get(file, "labels");
    if (!data->own) {
        return im_fail(err, "generated inputs have no right answers; give the rows with --text, "
                            "--images, --audio or --inputs, and no --lengths");
    }
    if (!file) {
        return maker->feed && maker->feed->read_field
                 ? maker->feed->read_field(maker, typed, values, err)
                 : im_fail(err, "there is no such file; name one that has a label for each row");
    }
    /* Ids that name no row only number the lines. */
    if (json_object_get(file, "keys")
        && (join(data, file, values) || !im_json_flag(file, "by_id"))) {
        return true;
    }
    if (!check_in_order(file, maker->spec, err)) {
        return false;
    }
    json_array_clear(values);
    json_array_extend(values, listed);
    return json_array_size(listed) == data->row_count
        || im_fail(err,
                   "it has %zu labels, and the data has %zu rows that are not blank; give one for "
                   "each, in their order, on its own line or in a column \"label\"",
                   json_array_size(listed), data->row_count);
}

/* Null for a name that two classes share. */
static void add_class(json_t *index, const char *name, size_t length, double number)
{
    char *folded = im_str_copy_n(name, length);
    for (char *c = folded; *c; c++) {
        *c = (char)(*c == '_' ? ' ' : *c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    }
    json_t *value = json_real(number);
    enter(index, folded, value);
    json_decref(value);
    free(folded);
}

/* ImageNet's classes have several names each, parted by commas. */
static json_t *index_classes(const json_t *config)
{
    json_t *index = json_object();
    const char *id = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(config, "id2label"), id, value) {
        const char *name = json_string_value(value);
        if (name && !isnan(whole_number(id))) {
            add_class(index, name, strlen(name), whole_number(id));
            add_class(index, name, strcspn(name, ","), whole_number(id));
        }
    }
    return index;
}

static double class_named(const char *text, const json_t *classes)
{
    json_t *wanted = json_object();
    add_class(wanted, text, strlen(text), 0);
    double named = im_json_number(classes, json_object_iter_key(json_object_iter(wanted)), NAN);
    json_decref(wanted);
    return named;
}

/* Classes may be named by numbers, as stars and folders are. */
static bool all_are_names(const json_t *values, const json_t *classes)
{
    bool all = true;
    for (size_t i = 0; all && i < json_array_size(values); i++) {
        const char *text = json_string_value(json_array_get(values, i));
        all = text && !isnan(class_named(text, classes));
    }
    return all;
}

static double class_of(const char *text, const json_t *classes, bool by_name)
{
    double named = class_named(text, classes);
    return !by_name && !isnan(whole_number(text)) ? whole_number(text)
         : !isnan(named)                          ? named
         : strcasecmp(text, "true") == 0          ? 1
         : strcasecmp(text, "false") == 0         ? 0
                                                  : NAN;
}

/* What the model's signature shows of its answers, so that labels which cannot be among them are
 * refused before anything is timed. */
typedef struct {
    bool strings;
    size_t classes; /* 0 if it does not say */
} answers;

static answers answers_of(const im_signature *signature)
{
    answers found = {0};
    for (size_t i = 0; signature && i < signature->output_count; i++) {
        const im_port *port = &signature->outputs[i];
        found.strings |= port->dtype == IM_STRING;
        if (signature->output_count == 1 && im_dtype_is_float(port->dtype) && port->shape.rank == 2
            && port->shape.dims[1] > 0) {
            found.classes = (size_t)IM_MAX(port->shape.dims[1], 2);
        }
    }
    return found;
}

static bool check_label(const im_answer_key *label, answers possible, const json_t *classes,
                        im_error *err)
{
    if (!*label->text) {
        return im_fail(err, "it has no label, or several; give it one, or take it out");
    }
    if (isnan(label->number)) {
        return possible.strings
            || im_fail(err, "its label \"%s\" is not a class's number%s", label->text,
                       json_object_size(classes)
                           ? ", nor one name in the model's id2label; give one of those"
                           : "; give numbers from 0, or put a config.json with id2label beside the "
                             "model");
    }
    return !possible.classes || (label->number >= 0 && label->number < (double)possible.classes)
        || im_fail(err,
                   "its label is %s, but the model has %zu classes; give numbers from 0 to %zu",
                   label->text, possible.classes, possible.classes - 1);
}

bool im_labels_match(const im_dataset *data, const im_model *model, const json_t *config,
                     im_labels *labels, im_error *err)
{
    json_t *values = json_array();
    json_t *classes = index_classes(config);
    answers possible = answers_of(model->signature);
    bool ok = gather(data, values, err);
    bool by_name = all_are_names(values, classes);
    for (size_t row = 0; ok && row < data->row_count; row++) {
        const char *text = json_string_value(json_array_get(values, row));
        text = text ? text : "";
        size_t length = im_rows_trim(&text, strlen(text));
        im_answer_key *label = IM_PUSH(labels->items, labels->count);
        label->text = im_str_copy_n(text, length);
        label->number = class_of(label->text, classes, by_name);
        ok = check_label(label, possible, classes, err);
        if (!ok) {
            char *name = im_dataset_name_row(data, row);
            im_error_prefix(err, "%s", name);
            free(name);
        }
    }
    json_decref(values);
    json_decref(classes);
    return ok
        || im_error_context(err, "--labels %s",
                            im_json_text(data->maker->spec->values, "labels", ""));
}

void im_labels_free(im_labels *labels)
{
    for (size_t i = 0; i < labels->count; i++) {
        free(labels->items[i].text);
    }
    free(labels->items);
    *labels = (im_labels){0};
}
