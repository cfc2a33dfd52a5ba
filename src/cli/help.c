#include "cli/help.h"

#include "base/str.h"

#include <string.h>

enum {
    HELP_COLUMN = 30,
    EXAMPLE_COLUMN = 52,
    LINE_WIDTH = 100,
};

/* Puts the text beside what is already on the line, which began at `start`. */
static void add_beside(im_buffer *out, size_t start, size_t indent, const char *text)
{
    size_t column = out->size - start;
    if (column + 2 > indent) {
        im_buffer_putc(out, '\n');
        column = 0;
    }
    while (*text) {
        size_t length = strlen(text);
        if (indent + length > LINE_WIDTH) {
            for (length = LINE_WIDTH - indent; length > 1 && text[length] != ' ';) {
                length--;
            }
        }
        im_buffer_printf(out, "%*s%.*s\n", (int)(indent - column), "", (int)length, text);
        text += length + strspn(text + length, " ");
        column = 0;
    }
}

char *im_help_spelling(const im_option *option)
{
    im_buffer text = {0};
    if (option->letter) {
        im_buffer_printf(&text, "-%c, ", option->letter);
    }
    im_buffer_printf(&text, "--%s", option->name);
    if (option->value) {
        im_buffer_printf(&text, " %s", option->value);
    }
    return im_buffer_take(&text);
}

char *im_help_meaning(const im_option *option)
{
    return option->fallback ? im_str_format("%s (default: %s)", option->help, option->fallback)
                            : im_str_format("%s", option->help);
}

char *im_help_usage(const im_command *command)
{
    bool is_default = command == im_command_at(0);
    return im_str_format("infermeter %s%s%s%s%s [OPTION...]", is_default ? "[" : "", command->name,
                         is_default ? "]" : "", *command->operands ? " " : "", command->operands);
}

static void add_option(im_buffer *out, const im_option *option)
{
    size_t start = out->size;
    char *spelling = im_help_spelling(option);
    char *meaning = im_help_meaning(option);
    im_buffer_printf(out, "  %s%s", option->letter ? "" : "    ", spelling);
    add_beside(out, start, HELP_COLUMN, meaning);
    free(meaning);
    free(spelling);
}

static void add_examples(im_buffer *out, const im_example *examples)
{
    im_buffer_puts(out, "\nExamples:\n");
    for (const im_example *example = examples; example->words; example++) {
        size_t start = out->size;
        im_buffer_printf(out, "  infermeter %s", example->words);
        add_beside(out, start, EXAMPLE_COLUMN, example->purpose);
    }
}

static void add_exit_codes(im_buffer *out)
{
    im_buffer line = {0};
    for (const im_exit_row *row = im_exit_rows; row->meaning; row++) {
        im_buffer_separate(&line, ", ");
        im_buffer_printf(&line, "%d %s", (int)row->code, row->meaning);
    }
    im_buffer_puts(out, "\nExit codes:\n");
    add_beside(out, out->size, 2, im_buffer_text(&line));
    im_buffer_free(&line);
}

static void add_commands(im_buffer *out)
{
    im_buffer_puts(out, "\nCommands, each with its own --help:\n");
    for (size_t i = 0; im_command_at(i); i++) {
        size_t start = out->size;
        im_buffer_printf(out, "  %s %s", im_command_at(i)->name, im_command_at(i)->operands);
        add_beside(out, start, HELP_COLUMN, im_command_at(i)->summary);
    }
}

void im_help(const im_command *command, bool overview, im_buffer *out)
{
    char *usage = im_help_usage(command);
    im_buffer_printf(out, "infermeter: %s\n\nUsage: %s\n", command->summary, usage);
    free(usage);
    add_examples(out, command->examples);
    if (overview) {
        add_commands(out);
    }
    const im_options options = im_command_options(command);
    const char *title = NULL;
    for (size_t i = 0; i < options.count; i++) {
        if (!im_str_equal(title, options.sets[i]->title)) {
            title = options.sets[i]->title;
            im_buffer_printf(out, "\n%s:\n", title);
        }
        for (const im_option *option = options.sets[i]->options; option->name; option++) {
            add_option(out, option);
        }
    }
    add_exit_codes(out);
}
