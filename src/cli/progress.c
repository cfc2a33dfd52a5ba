#include "cli/progress.h"

#include "base/str.h"
#include "base/units.h"

#include <stdio.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24
};

static bool is_shown(void)
{
    return isatty(STDERR_FILENO) && !im_str_equal(getenv("TERM"), "dumb");
}

static void draw(void *context, const im_group *group, double share_done, const char *doing)
{
    if (!is_shown()) {
        return;
    }
    const im_result *result = context;
    size_t index = 0;
    while (index + 1 < result->group_count && result->groups[index] != group) {
        index++;
    }
    double share = ((double)index + share_done) / (double)result->group_count;
    const im_case *reference = im_group_reference(group);
    im_buffer line = {0};
    im_buffer_puts(&line, "\r");
    for (int i = 0; i < BAR_WIDTH; i++) {
        im_buffer_puts(&line, i + 0.5 < share * BAR_WIDTH ? "█" : "░");
    }
    im_buffer_printf(&line, " %3.0f%%  ", 100 * share);
    if (result->group_count > 1) {
        im_buffer_printf(&line, "group %zu of %zu, ", index + 1, result->group_count);
    }
    im_buffer_printf(&line, "repeat %zu: %s\x1b[K",
                     IM_MAX(reference ? reference->repeat_count : 0, 1), doing);
    fputs(line.data, stderr);
    im_buffer_free(&line);
}

static void announce_overrun(void *context, const im_group *group, double needed_ns)
{
    const im_result *result = context;
    (void)group;
    im_progress_clear();
    fprintf(stderr,
            "infermeter: %s will take about %s, more than --time allows, since its interval "
            "needs several fresh processes; Ctrl-C keeps what is measured\n",
            result->group_count > 1 ? "this group" : "this", im_units_time(needed_ns).text);
}

im_progress im_progress_bar(im_result *result)
{
    return (im_progress){draw, result, announce_overrun};
}

void im_progress_clear(void)
{
    if (is_shown()) {
        fputs("\r\x1b[K", stderr);
    }
}
