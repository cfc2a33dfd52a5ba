#include "cli/conclusion.h"

#include "base/file.h"
#include "report/report.h"

#include <errno.h>
#include <unistd.h>

bool im_print(const im_document *document, im_error *err)
{
    im_buffer text = {0};
    im_terminal_render(document, im_terminal_at(STDOUT_FILENO), &text);
    bool ok = im_file_write("-", im_buffer_bytes(&text), err);
    im_buffer_free(&text);
    return ok;
}

bool im_publish(const im_spec *spec, const im_result *result, im_error *err)
{
    int descriptor = im_reports_print(spec) ? STDERR_FILENO : STDOUT_FILENO;
    im_buffer text = {0};
    im_terminal_report(result, im_terminal_at(descriptor), &text);
    int cause = im_file_write_all(descriptor, text.data, text.size) ? 0 : errno;
    im_buffer_free(&text);
    /* Whoever closes the stream, as `head` does, has all that they wanted. */
    return im_reports_write(spec, result, err)
        && (!cause || cause == EPIPE || cause == EBADF || descriptor == STDERR_FILENO
            || im_file_cannot_write("standard output", cause, err));
}

im_exit im_exit_of_cases(const im_result *result)
{
    im_exit code = IM_EXIT_OK;
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        bool old = at.group->relation == IM_APART && at.record == at.group->cases;
        im_status status = at.record->status;
        code = old || status == IM_STATUS_OK || status == IM_STATUS_SKIPPED ? code : IM_EXIT_FAILED;
    }
    return code;
}

im_exit im_exit_after_gate(im_exit code, im_gate_outcome outcome)
{
    return code != IM_EXIT_OK           ? code
         : outcome == IM_GATE_FAILED    ? IM_EXIT_GATE_FAILED
         : outcome == IM_GATE_UNDECIDED ? IM_EXIT_GATE_UNDECIDED
                                        : IM_EXIT_OK;
}
