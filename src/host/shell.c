#include "host/shell.h"

#include "base/file.h"
#include "base/str.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_QUOTED_BYTES = 1000,
    NAP_NS = 5000000,
};

static void close_once(int *descriptor)
{
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void release(im_shell *shell)
{
    close_once(&shell->input);
    close_once(&shell->output);
    close_once(&shell->errors);
    im_buffer_free(&shell->script);
    *shell = (im_shell){0};
}

bool im_shell_start(im_shell *shell, const char *command, const char *script, im_error *err)
{
    int ends[2];
    if (pipe(ends) != 0) {
        return im_fail(err, "cannot make a pipe: %s; raise `ulimit -n`", strerror(errno));
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *shell = (im_shell){.input = ends[1], .output = -1, .errors = -1};
    im_buffer_printf(&shell->script, "{\n%s\nexit\n}\n", script);
    char *line = im_str_format("exec %s <&3 >&4 3<&- 4>&-", command);
    bool ok = im_file_scratch(&shell->output, err) && im_file_scratch(&shell->errors, err)
           && im_process_start(&(im_launch){.argv = (const char *const[]){"sh", "-c", line, NULL},
                                            .output = shell->errors,
                                            .descriptors = (const int[]){ends[0], shell->output},
                                            .descriptor_count = 2},
                               &shell->pid, err);
    close(ends[0]);
    free(line);
    if (!ok) {
        release(shell);
    }
    return ok;
}

bool im_shell_has_ended(im_shell *shell)
{
    if (shell->input >= 0 && shell->sent < shell->script.size) {
        ssize_t written =
            write(shell->input, shell->script.data + shell->sent, shell->script.size - shell->sent);
        shell->sent += (size_t)IM_MAX(written, 0);
    }
    return im_process_has_ended(shell->pid);
}

void im_shell_hang_up(im_shell *shell)
{
    close_once(&shell->input);
}

static void read_back(int descriptor, im_buffer *text)
{
    im_file file = {0};
    if (im_file_map_descriptor(descriptor, &file, &(im_error){0})) {
        im_buffer_add(text, file.bytes.data, file.bytes.size);
    }
    im_file_unmap(&file);
}

void im_shell_quote_errors(const char *text, im_error *err)
{
    size_t length = strlen(text);
    while (length && strchr(" \r\n", text[length - 1])) {
        length--;
    }
    size_t cut = length - IM_MIN(length, MOST_QUOTED_BYTES);
    im_buffer quoted = {0};
    for (size_t i = cut; i < length; i++) {
        /* ssh ends its lines as for a raw terminal. */
        im_buffer_add(&quoted, &text[i], text[i] != '\r');
    }
    im_error_write(err, "%s%s", cut ? "..." : "", im_buffer_text(&quoted));
    im_buffer_free(&quoted);
}

bool im_shell_finish(im_shell *shell, im_buffer *output, im_error *err)
{
    int status = im_process_end(shell->pid);
    im_buffer errors = {0};
    read_back(shell->errors, &errors);
    im_shell_quote_errors(im_buffer_text(&errors), err);
    if (output) {
        read_back(shell->output, output);
    }
    im_buffer_free(&errors);
    release(shell);
    return status == 0;
}

bool im_shell_wait(im_shell *shell, im_buffer *output, im_error *err)
{
    while (!im_shell_has_ended(shell)) {
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    }
    return im_shell_finish(shell, output, err);
}
