/* A script that a POSIX shell runs, here or at the far end of a command such as ssh. The script
 * goes to the shell's standard input, so no login shell ever sees its text. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* Zero is none. */
typedef struct {
    pid_t pid;
    int input; /* -1 once it is closed */
    int output, errors;
    im_buffer script;
    size_t sent;
} im_shell;

/* `command` is shell text that starts the shell: "sh", or "ssh HOST sh". A script that arrives in
 * part does not run at all. Its input stays open until im_shell_hang_up or our own end, which it
 * can wait for with `read`. */
bool im_shell_start(im_shell *shell, const char *command, const char *script, im_error *err);
/* Never waits. Call it now and then, since it also feeds the script in. */
bool im_shell_has_ended(im_shell *shell);
void im_shell_hang_up(im_shell *shell);
/* Kills what is left of it, and appends what it printed to `output`, which may be NULL. Returns
 * whether it ended with 0. Either way, `err` gets the last of its standard error. */
bool im_shell_finish(im_shell *shell, im_buffer *output, im_error *err);
/* The same, once it has ended by itself. */
bool im_shell_wait(im_shell *shell, im_buffer *output, im_error *err);

/* Puts the last lines of the text into the message. */
void im_shell_quote_errors(const char *text, im_error *err);
