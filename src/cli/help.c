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

static void add_option(im_buffer *out, const im_option *option)
{
    size_t start = out->size;
    if (option->letter) {
        im_buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    } else {
        im_buffer_printf(out, "      --%s", option->name);
    }
    if (option->value) {
        im_buffer_printf(out, " %s", option->value);
    }
    char *text = option->fallback
                   ? im_str_format("%s (default: %s)", option->help, option->fallback)
                   : im_str_format("%s", option->help);
    add_beside(out, start, HELP_COLUMN, text);
    free(text);
}

static void add_examples(im_buffer *out, const char *examples)
{
    char *copy = im_str_copy(examples);
    im_buffer_puts(out, "\nExamples:\n");
    for (char *rest = copy; rest && *rest;) {
        size_t start = out->size;
        im_buffer_printf(out, "  infermeter %s", strsep(&rest, "\t"));
        add_beside(out, start, EXAMPLE_COLUMN, rest ? strsep(&rest, "\n") : "");
    }
    free(copy);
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
    bool is_default = command == im_command_at(0);
    im_buffer_printf(out, "infermeter: %s\n\nUsage: infermeter %s%s%s%s%s [OPTION...]\n",
                     command->summary, is_default ? "[" : "", command->name, is_default ? "]" : "",
                     *command->operands ? " " : "", command->operands);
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
    im_buffer_puts(out, "\nExit codes: 0 fine, 1 a case failed, 2 wrong usage or unreadable input, "
                        "3 a gate failed,\n4 a gate could not decide, 130 interrupted.\n");
}
