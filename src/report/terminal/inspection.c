#include "report/terminal/inspection.h"

#include "base/file.h"
#include "base/str.h"
#include "inputs/explain.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDTH = 100,
    MAX_ALIKE = 3, /* a longer run of rows that differ only in name is cut short */
};

static void heading(const im_screen *screen, const char *title)
{
    im_screen_line(screen);
    im_screen_print(screen, IM_BOLD, "%s", title);
    im_screen_line(screen);
}

static bool alike(const json_t *row, const json_t *other)
{
    bool same = json_array_size(row) == json_array_size(other);
    for (size_t i = 1; same && i < json_array_size(row); i++) {
        same = json_equal(json_array_get(row, i), json_array_get(other, i));
    }
    return same;
}

static const char *cell_of(const json_t *rows, size_t row, size_t column)
{
    return json_string_value(json_array_get(json_array_get(rows, row), column));
}

/* Each row is a list of texts, a name first and a reason, if any, last. Takes the rows over. */
static void print_rows(json_t *rows, const char *title, const im_screen *screen)
{
    size_t columns = json_array_size(json_array_get(rows, 0));
    im_table table = {.columns = columns, .left_aligned = UINT64_MAX};
    for (size_t k = 0; k < columns; k++) {
        im_table_cell(&table, IM_BOLD, "%s", k ? "" : title);
    }
    for (size_t i = 0, run = 1; i<json_array_size(rows); i += run> MAX_ALIKE ? run : 1) {
        for (run = 1; alike(json_array_get(rows, i), json_array_get(rows, i + run));) {
            run++;
        }
        if (run > MAX_ALIKE
            && strcspn(cell_of(rows, i, 0), "0123456789") < strlen(cell_of(rows, i, 0))) {
            im_table_cell(&table, IM_PLAIN, "  %s and %zu more", cell_of(rows, i, 0), run - 1);
        } else {
            im_table_cell(&table, IM_PLAIN, "  %s", cell_of(rows, i, 0));
            run = 1;
        }
        for (size_t k = 1; k < columns; k++) {
            im_table_cell(&table, k > 1 && k + 1 == columns ? IM_DIM : IM_PLAIN, "%s",
                          cell_of(rows, i, k));
        }
    }
    if (columns) {
        im_screen_line(screen);
        im_table_print(&table, screen);
    }
    json_decref(rows);
}

static void add_cell(json_t *row, im_buffer *text)
{
    json_array_append_new(row, im_json_from_text(im_buffer_text(text)));
    im_buffer_free(text);
}

static void print_ports(const im_port *ports, size_t count, const im_model_file *file,
                        const char *title, const im_screen *screen)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_pack("[o]", im_json_from_text(ports[i].name));
        im_buffer type = {0};
        im_port_print(&type, &ports[i]);
        add_cell(row, &type);
        if (file && file->format->print_shapes) {
            file->format->print_shapes(file, i, &type);
        }
        add_cell(row, &type);
        json_array_append_new(rows, row);
    }
    print_rows(rows, title, screen);
}

/* Adds a phrase to a list that is filled to the width of the screen. */
static void flow_phrase(const im_screen *screen, size_t *column, const char *phrase,
                        const char *line_end)
{
    if (*column && *column + strlen(phrase) + 1 + strlen(line_end) > WIDTH) {
        im_screen_print(screen, IM_PLAIN, "%s", line_end);
        im_screen_line(screen);
        *column = 0;
    }
    im_screen_print(screen, IM_PLAIN, "%s%s", *column ? " " : "  ", phrase);
    *column += strlen(phrase) + (*column ? 1 : 2);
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

static void print_operators(const im_model_file *file, const im_screen *screen)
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
    char *title = im_str_format("operators (%" JSON_INTEGER_FORMAT ")", total);
    heading(screen, title);
    for (size_t i = 0, column = 0; i < kinds; i++) {
        char *phrase = im_str_format("%s %" JSON_INTEGER_FORMAT "%s", tallies[i].name,
                                     tallies[i].count, i + 1 < kinds ? "," : "");
        flow_phrase(screen, &column, phrase, "");
        free(phrase);
    }
    im_screen_line(screen);
    free(title);
    free(tallies);
    json_decref(counts);
}

void im_inspection_model(const im_model *model, const char *typed, const im_screen *screen)
{
    im_screen_print(screen, IM_BOLD, "%s", typed);
    if (model->file.format->summarise) {
        im_buffer summary = {0};
        model->file.format->summarise(&model->file, &summary);
        im_screen_print(screen, IM_PLAIN, "   %s", im_buffer_text(&summary));
        im_buffer_free(&summary);
    }
    im_screen_line(screen);
    if (model->signature) {
        print_ports(model->signature->inputs, model->signature->input_count, &model->file, "inputs",
                    screen);
        print_ports(model->signature->outputs, model->signature->output_count, NULL, "outputs",
                    screen);
    } else {
        im_screen_print(screen, IM_PLAIN, "  no declared inputs were found; ");
        im_screen_message(screen, "give them with --shape and --input");
    }
    if (model->file.format->count_operators) {
        print_operators(&model->file, screen);
    }
}

static json_t *value_row(const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    json_t *row = json_pack("[O]", json_object_get(input, "name"));
    im_buffer type = {0};
    im_buffer_printf(&type, "%s[", im_json_text(input, "dtype", ""));
    for (size_t i = 0; i < json_array_size(shape); i++) {
        im_buffer_printf(&type, "%s%" JSON_INTEGER_FORMAT, i ? "," : "",
                         json_integer_value(json_array_get(shape, i)));
    }
    im_buffer_printf(&type, "] %s", im_json_text(input, "source", ""));
    add_cell(row, &type);
    json_array_append(row, json_object_get(input, "reason"));
    return row;
}

static void print_reasons(const im_feeding *feeding, const im_screen *screen)
{
    json_t *inputs = im_inputs_explain(feeding->choice);
    json_t *sizes = json_array();
    json_t *values = json_array();
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *axes = json_object_get(json_array_get(inputs, i), "axes");
        for (size_t k = 0; k < json_array_size(axes); k++) {
            json_t *axis = json_array_get(axes, k);
            json_array_append_new(sizes,
                                  json_pack("[OoO]", json_object_get(axis, "name"),
                                            json_sprintf("%" PRId64, im_json_int(axis, "size", 0)),
                                            json_object_get(axis, "reason")));
        }
        json_array_append_new(values, value_row(json_array_get(inputs, i)));
    }
    print_rows(sizes, "sizes chosen", screen);
    print_rows(values, "values chosen", screen);
    json_decref(inputs);
}

static void print_flags(const im_inputs *choice, const im_screen *screen)
{
    json_t *words = im_inputs_flags(choice);
    if (json_array_size(words)) {
        heading(screen, "flags that pin this choice");
    }
    for (size_t i = 0, column = 0; i < json_array_size(words); i += 2) {
        im_buffer flag = {0};
        im_buffer_printf(&flag, "%s ", json_string_value(json_array_get(words, i)));
        im_str_add_shell_word(&flag, json_string_value(json_array_get(words, i + 1)));
        flow_phrase(screen, &column, flag.data, " \\");
        im_buffer_free(&flag);
    }
    if (json_array_size(words)) {
        im_screen_line(screen);
    }
    json_decref(words);
}

void im_inspection_choice(const im_feeding *feeding, const char *label, const im_screen *screen)
{
    if (*label) {
        heading(screen, label);
    }
    print_reasons(feeding, screen);
    print_flags(feeding->choice, screen);
}
