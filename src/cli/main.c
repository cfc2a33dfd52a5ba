#include "base/file.h"
#include "base/str.h"
#include "cli/help.h"
#include "cli/measuring.h"
#include "cli/suite.h"
#include "runtime/registry.h"

#include <stdio.h>
#include <string.h>

static const im_command *command_named(const char *name)
{
    size_t i = 0;
    while (im_command_at(i) && !im_str_equal(im_command_at(i)->name, name)) {
        i++;
    }
    return im_command_at(i);
}

/* A bare word that is no file and resembles a command is more likely that than a model. */
static bool check_not_a_misspelt_command(const char *word, im_error *err)
{
    im_nearest nearest = {.typed = word};
    for (size_t i = 0; im_command_at(i); i++) {
        im_nearest_offer(&nearest, im_command_at(i)->name);
    }
    return !nearest.best || strpbrk(word, "./:-") || im_file_exists(word)
        || im_fail(err, "\"%s\" is neither a command nor a file; did you mean `infermeter %s`?",
                   word, nearest.best);
}

static bool has_word(const char *const *words, size_t count, const char *word)
{
    for (size_t i = 0; i < count && !im_str_equal(words[i], "--"); i++) {
        if (im_str_equal(words[i], word)) {
            return true;
        }
    }
    return false;
}

static im_exit print(const char *text, im_error *err)
{
    return im_file_write("-", (im_bytes){(const uint8_t *)text, strlen(text)}, err) ? IM_EXIT_OK
                                                                                    : IM_EXIT_USAGE;
}

/* Help that nobody asked for is a complaint. */
static im_exit print_help(const im_command *named, bool asked, im_error *err)
{
    im_buffer text = {0};
    im_help(named ? named : im_command_at(0), !named, &text);
    im_exit code = asked ? print(text.data, err) : IM_EXIT_USAGE;
    if (!asked) {
        fputs(text.data, stderr);
    }
    im_buffer_free(&text);
    return code;
}

static void complain(const char *message)
{
    im_buffer text = {0};
    im_str_add_printable_lines(&text, message, "  ");
    fprintf(stderr, "infermeter: %s\n", im_buffer_text(&text));
    im_buffer_free(&text);
}

static im_exit perform(const im_command *command, const char *const *words, size_t count,
                       im_error *err)
{
    const im_workload *workload = im_command_workload(command);
    const im_options options = im_command_options(command);
    im_spec spec = {0};
    im_exit code = IM_EXIT_USAGE;
    if (workload ? im_run_spec(workload, &options, words, count, &spec, err)
                 : im_spec_parse(command->name, &options, words, count, &spec, err)) {
        code = !workload                  ? im_command_perform(command, &spec, err)
             : im_spec_given(&spec, "on") ? im_remote_command(workload, &options, &spec, err)
                                          : im_measuring_command(workload, &spec, err);
    }
    for (size_t i = 0; code != IM_EXIT_USAGE && i < json_array_size(spec.dropped); i++) {
        complain(json_string_value(json_array_get(spec.dropped, i)));
    }
    im_spec_free(&spec);
    return code;
}

static im_exit dispatch(const char *const *words, size_t count, im_error *err)
{
    if (count == 0) {
        return print_help(NULL, false, err);
    }
    if (im_str_equal(words[0], "help")) {
        return print_help(count > 1 ? command_named(words[1]) : NULL, true, err);
    }
    if (has_word(words, count, "--help") || has_word(words, count, "-h")) {
        return print_help(command_named(words[0]), true, err);
    }
    if (has_word(words, count, "--version")) {
        return print("infermeter " IM_VERSION "\n", err);
    }
    const im_command *named = command_named(words[0]);
    return named || check_not_a_misspelt_command(words[0], err)
             ? perform(named ? named : im_command_at(0), words, count, err)
             : IM_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* A closed pipe or a size limit must not end the program before its files are written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Inherited as ignored, it would hide how workers end. */
    signal(SIGCHLD, SIG_DFL);
    im_runtimes_opt_out();

    im_error err = {0};
    im_exit code = dispatch((const char *const *)argv + 1, (size_t)argc - 1, &err);
    if (code != IM_EXIT_OK && *err.message) {
        complain(err.message);
    }
    return (int)code;
}
