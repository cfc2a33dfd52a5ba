/* Shell completions. A value is completed from its choices, or else as a file's name. */
#include "base/str.h"
#include "manual/catalogue.h"
#include "manual/manual.h"

#include <string.h>

static void add_choices(im_buffer *out, const im_option *option)
{
    for (const char *c = option->value; c && *c; c++) {
        im_buffer_putc(out, (char)(*c == '|' ? ' ' : *c));
    }
}

static void add_escaped(im_buffer *out, const char *text, const char *special)
{
    for (const char *c = text; *c; c++) {
        im_buffer_puts(out, strchr(special, *c) ? "\\" : "");
        im_buffer_putc(out, *c);
    }
}

static void add_command_names(im_buffer *out, size_t first)
{
    for (size_t i = first; im_command_at(i); i++) {
        im_buffer_printf(out, "%s%s", i > first ? " " : "", im_command_at(i)->name);
    }
}

typedef void branch_writer(im_buffer *out, const im_catalogue *options);

/* The arms of a `case`. The first command is meant when none is named, so it comes last. */
static void add_branches(im_buffer *out, branch_writer *add_branch)
{
    for (size_t i = 1, last = 0; !last; i++) {
        last = !im_command_at(i);
        im_catalogue options = im_catalogue_of(im_command_at(last ? 0 : i));
        im_buffer_printf(out, "    %s)\n", last ? "*" : im_command_at(i)->name);
        add_branch(out, &options);
        im_buffer_puts(out, "        ;;\n");
        im_catalogue_free(&options);
    }
}

static void add_bash_branch(im_buffer *out, const im_catalogue *options)
{
    im_buffer_puts(out, "        options='--help --version");
    for (size_t i = 0; i < options->count; i++) {
        im_buffer_printf(out, " --%s", options->entries[i].option->name);
    }
    im_buffer_puts(out, "'\n");
    for (size_t i = 0; i < options->count; i++) {
        const im_option *option = options->entries[i].option;
        if (option->type == IM_OPTION_CHOICE) {
            im_buffer_printf(out, "        [[ $3 == --%s ]] && words='", option->name);
            add_choices(out, option);
            im_buffer_puts(out, "'\n");
        }
    }
}

void im_manual_bash(im_buffer *out)
{
    im_buffer_puts(out, "_infermeter() {\n    local options words='' word\n"
                        "    case ${COMP_WORDS[1]} in\n");
    add_branches(out, add_bash_branch);
    im_buffer_puts(out, "    esac\n    ((COMP_CWORD == 1)) && words='");
    add_command_names(out, 0);
    im_buffer_puts(out, "'\n"
                        "    [[ $2 == -* ]] && words=$options\n"
                        "    COMPREPLY=()\n"
                        "    while IFS= read -r word; do COMPREPLY+=(\"$word\"); done < <(\n"
                        "        compgen -W \"$words\" -- \"$2\"\n"
                        "        ((COMP_CWORD == 1)) && compgen -f -- \"$2\"\n"
                        "    )\n"
                        "}\n"
                        "complete -o default -o filenames -F _infermeter infermeter\n");
}

static void add_zsh_option(im_buffer *out, const char *spelling, const im_option *option)
{
    im_buffer word = {0};
    im_buffer_printf(&word, "*%s[", spelling);
    add_escaped(&word, option->help, "[]:");
    im_buffer_putc(&word, ']');
    if (option->type == IM_OPTION_CHOICE) {
        im_buffer_puts(&word, ":value:(");
        add_choices(&word, option);
        im_buffer_putc(&word, ')');
    } else if (option->value) {
        im_buffer_puts(&word, option->type == IM_OPTION_TEXT ? ":value:_files" : ":value: ");
    }
    im_buffer_puts(out, "            ");
    im_str_add_shell_word(out, word.data);
    im_buffer_putc(out, '\n');
    im_buffer_free(&word);
}

static void add_zsh_branch(im_buffer *out, const im_catalogue *options)
{
    im_buffer_puts(out, "        specs=(\n");
    for (size_t i = 0; i < options->count; i++) {
        const im_option *option = options->entries[i].option;
        char *spelling = im_str_format("--%s%s", option->name, option->value ? "=" : "");
        add_zsh_option(out, spelling, option);
        free(spelling);
        if (option->letter) {
            add_zsh_option(out, (char[]){'-', option->letter, '\0'}, option);
        }
    }
    im_buffer_puts(out, "        )\n");
}

void im_manual_zsh(im_buffer *out)
{
    im_buffer_puts(out, "#compdef infermeter\nlocal -a specs\ncase $words[2] in\n");
    add_branches(out, add_zsh_branch);
    im_buffer_puts(out, "esac\n((CURRENT == 2)) && compadd ");
    add_command_names(out, 0);
    im_buffer_puts(out, "\n_arguments --help --version $specs '*:file:_files'\n");
}

static void add_fish_description(im_buffer *out, const char *text)
{
    im_buffer_puts(out, " -d '");
    add_escaped(out, text, "'\\");
    im_buffer_puts(out, "'\n");
}

static void add_fish_option(im_buffer *out, size_t command, const im_option *option)
{
    im_buffer_puts(out, "complete -c infermeter -n '");
    if (command == 0) {
        im_buffer_puts(out, "not __fish_seen_subcommand_from ");
        add_command_names(out, 1);
    } else {
        im_buffer_printf(out, "__fish_seen_subcommand_from %s", im_command_at(command)->name);
    }
    im_buffer_printf(out, "' -l %s", option->name);
    if (option->letter) {
        im_buffer_printf(out, " -s %c", option->letter);
    }
    if (option->value) {
        im_buffer_puts(out, option->type == IM_OPTION_TEXT ? " -r" : " -x");
    }
    if (option->type == IM_OPTION_CHOICE) {
        im_buffer_puts(out, " -a '");
        add_choices(out, option);
        im_buffer_putc(out, '\'');
    }
    add_fish_description(out, option->help);
}

void im_manual_fish(im_buffer *out)
{
    im_buffer_puts(out, "complete -c infermeter -l help\ncomplete -c infermeter -l version\n");
    for (size_t i = 0; im_command_at(i); i++) {
        im_buffer_printf(out, "complete -c infermeter -n __fish_use_subcommand -a %s",
                         im_command_at(i)->name);
        add_fish_description(out, im_command_at(i)->summary);
        im_catalogue options = im_catalogue_of(im_command_at(i));
        for (size_t j = 0; j < options.count; j++) {
            add_fish_option(out, i, options.entries[j].option);
        }
        im_catalogue_free(&options);
    }
}
