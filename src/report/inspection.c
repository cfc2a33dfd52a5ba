#include "report/inspection.h"

#include "base/str.h"
#include "inputs/explain.h"
#include "present/phrases.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_ALIKE = 3 /* a longer run of rows that differ only in name is cut short */
};

static bool alike(const json_t *row, const json_t *other)
{
    bool same = json_array_size(row) == json_array_size(other);
    for (size_t i = 1; same && i < json_array_size(row); i++) {
        same = json_equal(json_array_get(row, i), json_array_get(other, i));
    }
    return same;
}

/* Each row is a name, a value and a reason, which may be empty. Takes the rows over. */
static void add_rows(json_t *rows, const char *title, im_document *document)
{
    im_block *table = json_array_size(rows) ? im_document_table(document, "%s", title) : NULL;
    for (size_t i = 0, run = 1; table && i < json_array_size(rows); i += run) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_array_get(row, 0));
        for (run = 1; alike(row, json_array_get(rows, i + run));) {
            run++;
        }
        if (run > MAX_ALIKE && strpbrk(name, "0123456789")) {
            im_table_cell(table, "name", IM_KEY, "  %s and %zu more", name, run - 1);
        } else {
            im_table_cell(table, "name", IM_KEY, "  %s", name);
            run = 1;
        }
        im_table_text(table, "value", IM_WORDS, json_string_value(json_array_get(row, 1)));
        im_table_text(table, "reason", IM_WORDS | IM_DIM,
                      json_string_value(json_array_get(row, 2)));
        table->headless = true;
    }
    json_decref(rows);
}

/* Frees the value. */
static void add_row(json_t *rows, const char *name, char *value, const char *reason)
{
    json_array_append_new(rows, json_pack("[ooo]", im_json_from_text(name),
                                          im_json_from_text(value), im_json_from_text(reason)));
    free(value);
}

static void add_ports(const im_port *ports, size_t count, const im_model_file *file,
                      const char *title, im_document *document)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        im_buffer type = {0};
        im_buffer shapes = {0};
        im_port_print(&type, &ports[i]);
        if (file && file->format->print_shapes) {
            file->format->print_shapes(file, i, &shapes);
        }
        add_row(rows, ports[i].name, im_buffer_take(&type), im_buffer_text(&shapes));
        im_buffer_free(&shapes);
    }
    add_rows(rows, title, document);
}

typedef struct {
    const char *name;
    json_int_t count;
} tally;

static int compare_tallies(const void *a, const void *b)
{
    const tally *x = a;
    const tally *y = b;
    return x->count == y->count ? strcmp(x->name, y->name) : x->count > y->count ? -1 : 1;
}

static void add_operators(const im_model_file *file, im_document *document)
{
    json_t *counts = file->format->count_operators(file);
    tally *tallies = im_alloc(json_object_size(counts), sizeof *tallies);
    size_t kinds = 0;
    json_int_t total = 0;
    const char *name = NULL;
    const json_t *count = NULL;
    json_object_foreach (counts, name, count) {
        tallies[kinds++] = (tally){name, json_integer_value(count)};
        total += json_integer_value(count);
    }
    qsort(tallies, kinds, sizeof *tallies, compare_tallies);
    im_document_say(document, IM_HEADING, IM_BOLD, "operators (%" JSON_INTEGER_FORMAT ")", total);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_PLAIN, " ");
    for (size_t i = 0; i < kinds; i++) {
        im_block_say(line, IM_PLAIN, " %s %" JSON_INTEGER_FORMAT "%s", tallies[i].name,
                     tallies[i].count, i + 1 < kinds ? "," : "");
    }
    free(tallies);
    json_decref(counts);
}

void im_inspection_model(const im_model *model, const char *typed, im_document *document)
{
    im_block *heading = im_document_say(document, IM_HEADING, IM_BOLD, "%s", typed);
    if (model->file.format->summarise) {
        im_buffer summary = {0};
        model->file.format->summarise(&model->file, &summary);
        im_block_say(heading, IM_PLAIN, "   %s", im_buffer_text(&summary));
        im_buffer_free(&summary);
    }
    if (model->signature) {
        add_ports(model->signature->inputs, model->signature->input_count, &model->file, "inputs",
                  document);
        add_ports(model->signature->outputs, model->signature->output_count, NULL, "outputs",
                  document);
    } else if (!model->runtime->run) {
        im_document_say(document, IM_SENTENCE, IM_PLAIN,
                        "  it takes tokens and no tensors; time it with `infermeter generate`");
    } else {
        im_document_say(document, IM_SENTENCE, IM_PLAIN,
                        "  no declared inputs were found; give them with --shape and --input");
    }
    if (model->file.format->count_operators) {
        add_operators(&model->file, document);
    }
}

static void add_reasons(const im_inputs *choice, im_document *document)
{
    json_t *inputs = im_inputs_explain(choice);
    json_t *sizes = json_array();
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        const json_t *axes = json_object_get(input, "axes");
        for (size_t k = 0; k < json_array_size(axes); k++) {
            const json_t *axis = json_array_get(axes, k);
            add_row(sizes, im_json_text(axis, "name", ""),
                    im_str_format("%" PRId64, im_json_int(axis, "size", 0)),
                    im_json_text(axis, "reason", ""));
        }
        add_row(values, im_json_text(input, "name", ""), im_phrase_input(input),
                im_json_text(input, "reason", ""));
    }
    add_rows(sizes, "sizes chosen", document);
    add_rows(values, "values chosen", document);
    json_decref(inputs);
}

static void add_flags(const im_inputs *choice, im_document *document)
{
    json_t *words = im_inputs_flags(choice);
    im_block *line = NULL;
    if (json_array_size(words)) {
        im_document_say(document, IM_HEADING, IM_BOLD, "flags that pin this choice");
        line = im_document_add(document, IM_COMMAND);
    }
    for (size_t i = 0; i < json_array_size(words); i += 2) {
        im_buffer value = {0};
        im_str_add_shell_word(&value, json_string_value(json_array_get(words, i + 1)));
        im_block_say(line, IM_PLAIN, "%s %s", json_string_value(json_array_get(words, i)),
                     value.data);
        im_buffer_free(&value);
    }
    json_decref(words);
}

void im_inspection_choice(const im_feeding *feeding, const char *label, im_document *document)
{
    if (*label) {
        im_document_say(document, IM_HEADING, IM_BOLD, "%s", label);
    }
    add_reasons(feeding->choice, document);
    add_flags(feeding->choice, document);
}
