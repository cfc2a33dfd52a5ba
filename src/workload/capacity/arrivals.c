#include "workload/capacity/arrivals.h"

#include "base/random.h"
#include "base/str.h"
#include "base/textfile.h"
#include "stats/summary.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Keeps every due time within 64 bits of nanoseconds. */
static const double LONGEST_GAP_NS = 1e13;

/* As 12,503 and 1 200.5 are, unless a header has said that there are columns. */
static bool is_ambiguous(const char *start, const char *end)
{
    return !memchr(start, '.', (size_t)(end - start)) && (*end == ',' || *end == ' ')
        && isdigit((unsigned char)end[1]);
}

static bool add_line(const char *line, size_t number, bool *columns, im_arrivals *arrivals,
                     im_error *err)
{
    line += strspn(line, " \t");
    /* A comment's mark is followed by a space, unlike a spreadsheet's #N/A. */
    if (strchr("\n", *line) || im_str_starts(line, "# ")) {
        return true;
    }
    bool quoted = *line == '"';
    line += quoted;
    char *end = NULL;
    double seconds = strtod(line, &end);
    if (end == line && number == 1) {
        *columns = line[strcspn(line, ",\n")] == ',';
        return true;
    }
    *IM_PUSH(arrivals->gaps, arrivals->count) = seconds;
    return (end != line && (quoted ? *end == '"' : strchr(" \t,;\n", *end) != NULL)
            && fabs(seconds) < 1e15 && (*columns || !is_ambiguous(line, end)))
        || im_fail(err,
                   "line %zu does not start with a time; give seconds with a point, as in 12.503",
                   number);
}

bool im_arrivals_parse(const char *text, im_arrivals *arrivals, im_error *err)
{
    bool columns = false;
    for (size_t number = 1; *text; number++) {
        if (!add_line(text, number, &columns, arrivals, err)) {
            return false;
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    double *times = arrivals->gaps;
    size_t count = arrivals->count;
    if (count > 1) {
        im_stats_sort(times, count);
    }
    if (count < 2 || times[count - 1] - times[0] < 1e-9) {
        return im_fail(err, "has no two different times; give each request's, in seconds");
    }
    arrivals->rate = (double)(count - 1) / (times[count - 1] - times[0]);
    for (size_t i = count - 1; i > 0; i--) {
        times[i] = (times[i] - times[i - 1]) * arrivals->rate;
    }
    times[0] = 1;
    return true;
}

bool im_arrivals_read(const char *kind, im_arrivals *arrivals, im_error *err)
{
    arrivals->even = im_str_equal(kind, "even");
    if (arrivals->even || im_str_equal(kind, "poisson")) {
        return true;
    }
    im_buffer text = {0};
    bool ok = im_textfile_read(kind, &text, err)
           && (im_arrivals_parse(im_buffer_text(&text), arrivals, err)
               || im_error_context(err, "%s", kind));
    im_buffer_free(&text);
    return ok || im_error_context(err, "--arrivals takes poisson, even or a file");
}

bool im_arrivals_are_random(const im_arrivals *arrivals)
{
    return !arrivals->even && !arrivals->count;
}

im_load im_load_draw(const im_arrivals *arrivals, size_t draw, size_t parts, size_t recorded,
                     size_t lead_in)
{
    im_load load = {.parts = parts, .count = lead_in + recorded, .lead_in = lead_in};
    size_t total = parts * load.count;
    im_random random = im_random_named(arrivals->seed + ((uint64_t)draw << 54), "arrivals");
    double sum = 0;
    load.gaps = im_alloc(total, sizeof *load.gaps);
    for (size_t i = 0; i < total; i++) {
        load.gaps[i] = arrivals->even  ? 1
                     : arrivals->count ? arrivals->gaps[i % arrivals->count]
                                       : -log(1 - im_random_uniform(&random));
        sum += i % load.count >= lead_in ? load.gaps[i] : 0;
    }
    for (size_t i = 0; im_arrivals_are_random(arrivals) && i < total; i++) {
        load.gaps[i] *= (double)(parts * recorded) / sum;
    }
    return load;
}

im_load im_load_part(const im_load *load, size_t part)
{
    im_load view = *load;
    view.gaps += part * load->count;
    view.parts = 1;
    return view;
}

double im_load_write(const im_load *load, size_t part, im_queue *queue)
{
    const double *gaps = load->gaps + part * load->count;
    double longest_ns = load->longest_gap_ns > 0 ? load->longest_gap_ns : LONGEST_GAP_NS;
    double due_ns = 0;
    double cut_ns = 0;
    for (size_t i = 0; i < queue->count; i++) {
        double gap_ns = gaps[i] * 1e9 / load->rate;
        double kept_ns = IM_MIN(gap_ns, longest_ns);
        due_ns += kept_ns;
        cut_ns += i >= load->lead_in ? gap_ns - kept_ns : 0;
        queue->requests[i].due_ns = (int64_t)due_ns;
    }
    return cut_ns;
}
