#include "report/phrases.h"

#include "analysis/analysis.h"

#include <math.h>
#include <string.h>

enum {
    MOST_INPUTS_SHOWN = 5
};

void im_phrase_nodes(im_buffer *out, const im_case *record)
{
    json_t *nodes = json_object_get(json_object_get(record->details, "runtime"), "nodes");
    const char *lead = " (nodes: ";
    const char *device = NULL;
    json_t *count = NULL;
    json_object_foreach (nodes, device, count) {
        im_buffer_printf(out, "%s%lld on %s", lead, (long long)json_integer_value(count), device);
        lead = ", ";
    }
    im_buffer_puts(out, json_object_size(nodes) ? ")" : "");
}

void im_phrase_runtime(im_buffer *out, const im_case *record)
{
    const json_t *runtime = json_object_get(record->details, "runtime");
    const char *version = im_json_text(runtime, "version", NULL);
    const char *device = im_json_text(runtime, "device", NULL);
    int64_t threads = im_json_int(record->params, "threads", 0);
    if (!json_is_object(runtime)) {
        return;
    }
    im_buffer_printf(out, "%s%s%s", im_json_text(runtime, "name", "?"), version ? " " : "",
                     version ? version : "");
    if (device) {
        im_buffer_printf(out, ", %s", device);
        im_phrase_nodes(out, record);
    }
    if (threads) {
        im_buffer_printf(out, ", %lld thread%s", (long long)threads, threads == 1 ? "" : "s");
    }
}

static void add_input(im_buffer *out, const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    im_buffer_printf(out, "%s %s[", im_json_text(input, "name", "?"),
                     im_json_text(input, "dtype", "?"));
    for (size_t i = 0; i < json_array_size(shape); i++) {
        im_buffer_printf(out, "%s%lld", i ? "," : "",
                         (long long)json_integer_value(json_array_get(shape, i)));
    }
    im_buffer_printf(out, "] %s", im_json_text(input, "source", ""));
}

void im_phrase_inputs(im_buffer *out, const im_case *record)
{
    const json_t *inputs = json_object_get(record->details, "inputs");
    size_t count = json_array_size(inputs);
    size_t shown = count > MOST_INPUTS_SHOWN ? MOST_INPUTS_SHOWN - 1 : count;
    for (size_t i = 0; i < shown; i++) {
        im_buffer_puts(out, i ? ", " : "");
        add_input(out, json_array_get(inputs, i));
    }
    if (shown < count) {
        im_buffer_printf(out, " and %zu more", count - shown);
    }
    if (count && record->input_set_count > 1) {
        im_buffer_printf(out, " (the first of %zu sets)", record->input_set_count);
    }
}

/* A factor of at least 1 for "faster", as people say it; otherwise the ratio of the times. */
static im_ratio as_spoken(const im_comparison *comparison)
{
    im_ratio r = comparison->estimate;
    return comparison->verdict == IM_FASTER ? (im_ratio){1 / r.ratio, 1 / r.high, 1 / r.low} : r;
}

static int decimals(im_ratio r)
{
    return r.ratio >= 100                            ? 0
         : r.ratio >= 10                             ? 1
         : r.ratio < 1.1 && !(r.high - r.low >= 0.1) ? 3
                                                     : 2;
}

static void add_interval(im_buffer *out, im_ratio r, const char *lead)
{
    if (isnan(r.low)) {
        im_buffer_puts(out, " (one repeat gives no interval)");
    } else {
        im_buffer_printf(out, " (%s%.*f to %.*f)", lead, decimals(r), r.low, decimals(r), r.high);
    }
}

void im_phrase_verdict(im_buffer *out, const im_case *record, const im_group *group)
{
    const char *reference = im_group_reference(group)->name;
    im_verdict verdict = record->comparison.verdict;
    im_ratio r = as_spoken(&record->comparison);
    if (verdict == IM_SAME) {
        im_buffer_printf(out, "%s takes the same time as %s, within %g%%: %.*fx", record->name,
                         reference, 100 * group->threshold, decimals(r), r.ratio);
    } else if (verdict == IM_INCONCLUSIVE) {
        im_buffer_printf(out, "%s against %s is inconclusive: %.*fx the time", record->name,
                         reference, decimals(r), r.ratio);
    } else {
        im_buffer_printf(out, "%s is %.*fx %s than %s", record->name, decimals(r), r.ratio,
                         im_verdict_name(verdict), reference);
    }
    add_interval(out, r, "95% interval ");
}

void im_phrase_short_verdict(im_buffer *out, const im_comparison *comparison)
{
    im_ratio r = as_spoken(comparison);
    im_buffer_printf(out, "%.*fx %s", decimals(r), r.ratio, im_verdict_name(comparison->verdict));
    if (!isnan(r.low)) {
        add_interval(out, r, "");
    }
}

void im_phrase_agreement(im_buffer *out, const im_agreement *agreement)
{
    if (!agreement->compared) {
        return;
    }
    if (isnan(agreement->max_abs)) {
        im_buffer_puts(out, "outputs do not match");
    } else if (agreement->max_abs == 0) {
        im_buffer_puts(out, "outputs are identical");
    } else if (agreement->agree) {
        im_buffer_printf(out, "outputs agree within %.2g", agreement->max_abs);
    } else {
        im_buffer_printf(out, "outputs differ by up to %.2g, cosine %.4f", agreement->max_abs,
                         agreement->cosine);
    }
}

void im_phrase_gap(im_buffer *out, const im_case *record)
{
    const json_t *gap = json_object_get(record->details, "gap");
    double gap_ns = 1e6 * im_json_number(gap, "ms", NAN);
    const im_ratio r = {im_json_number(gap, "ratio", NAN), im_json_number(gap, "low", NAN),
                        im_json_number(gap, "high", NAN)};
    if (isnan(gap_ns)) {
        return;
    }
    im_buffer_printf(out, "Alone, its stages sum to %s, so the gap is %s%s",
                     im_units_time(1e6 * im_json_number(gap, "sum_ms", NAN)).text,
                     gap_ns < 0 ? "-" : "+", im_units_time(fabs(gap_ns)).text);
    if (!isnan(r.low)) {
        im_buffer_printf(out, "; by repeat, %.*fx the sum", decimals(r), r.ratio);
        add_interval(out, r, "95% interval ");
    }
    im_buffer_putc(out, '.');
}

im_label im_phrase_percentile(const im_summary *summary, double share, double ns)
{
    im_label label = im_units_time(ns);
    if (summary->sample_count && !im_summary_supports(summary, share)) {
        strncat(label.text, IM_WEAK_MARK, sizeof label.text - strlen(label.text) - 1);
    }
    return label;
}
