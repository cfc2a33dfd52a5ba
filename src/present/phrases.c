#include "present/phrases.h"

#include "base/str.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_INPUTS_SHOWN = 5
};

void im_phrase_nodes(im_buffer *out, const json_t *runtime)
{
    json_t *nodes = json_object_get(runtime, "nodes");
    const char *lead = " (nodes: ";
    const char *device = NULL;
    json_t *count = NULL;
    json_object_foreach (nodes, device, count) {
        im_buffer_printf(out, "%s%lld on %s", lead, (long long)json_integer_value(count), device);
        lead = ", ";
    }
    im_buffer_puts(out, json_object_size(nodes) ? ")" : "");
}

char *im_phrase_runtime(const json_t *details, const json_t *params)
{
    const json_t *runtime = json_object_get(details, "runtime");
    const char *version = im_json_text(runtime, "version", NULL);
    const char *device = im_json_text(runtime, "device", NULL);
    const char *precision = im_json_text(runtime, "precision", NULL);
    int64_t threads =
        params ? im_json_int(runtime, "threads", im_json_int(params, "threads", 0)) : 0;
    im_buffer out = {0};
    im_buffer_printf(&out, "%s%s%s", im_json_text(runtime, "name", ""), version ? " " : "",
                     version ? version : "");
    if (device) {
        im_buffer_printf(&out, ", %s", device);
        im_phrase_nodes(&out, runtime);
    }
    const json_t *sets = json_object_get(runtime, "instruction_sets");
    for (size_t i = 0; i < json_array_size(sets); i++) {
        const char *name = json_string_value(json_array_get(sets, i));
        im_buffer_printf(&out, "%s %s", i ? "" : " with", name ? name : "?");
    }
    if (threads && out.size) {
        im_buffer_printf(&out, ", %lld thread%s", (long long)threads, threads == 1 ? "" : "s");
    }
    if (precision && !im_str_equal(precision, "float32")) {
        im_buffer_printf(&out, ", float32 as %s", precision);
    } else if (precision && json_object_get(params, "runtime")) {
        im_buffer_puts(&out, ", float32 kept");
    }
    return im_buffer_take(&out);
}

char *im_phrase_input(const json_t *input)
{
    const json_t *shape = json_object_get(input, "shape");
    im_buffer out = {0};
    im_buffer_printf(&out, "%s[", im_json_text(input, "dtype", "?"));
    for (size_t i = 0; i < json_array_size(shape); i++) {
        im_buffer_printf(&out, "%s%lld", i ? "," : "",
                         (long long)json_integer_value(json_array_get(shape, i)));
    }
    im_buffer_printf(&out, "] %s", im_json_text(input, "source", ""));
    return im_buffer_take(&out);
}

char *im_phrase_inputs(const im_case *record)
{
    const json_t *inputs = json_object_get(record->details, "inputs");
    size_t count = json_array_size(inputs);
    size_t shown = count > MOST_INPUTS_SHOWN ? MOST_INPUTS_SHOWN - 1 : count;
    im_buffer raw = {0};
    im_buffer out = {0};
    for (size_t i = 0; i < shown; i++) {
        char *input = im_phrase_input(json_array_get(inputs, i));
        im_buffer_printf(&raw, "%s%s %s", i ? ", " : "",
                         im_json_text(json_array_get(inputs, i), "name", "?"), input);
        free(input);
    }
    im_str_add_printable(&out, im_buffer_text(&raw));
    im_buffer_free(&raw);
    if (shown < count) {
        im_buffer_printf(&out, " and %zu more", count - shown);
    }
    if (count && record->input_set_count > 1) {
        im_buffer_printf(&out, " (the first of %zu sets)", record->input_set_count);
    }
    return im_buffer_take(&out);
}

char *im_phrase_calls(const im_case *record)
{
    size_t count = record->summary.sample_count;
    im_buffer out = {0};
    if (count && record->calls_per_sample > 1) {
        im_buffer_printf(&out, "%zu batches of %zu calls", count, record->calls_per_sample);
    } else if (count) {
        im_buffer_printf(&out, "%zu call%s", count, count == 1 ? "" : "s");
    }
    if (count) {
        im_buffer_printf(&out, " in %zu process%s", record->repeat_count,
                         record->repeat_count == 1 ? "" : "es");
    }
    return im_buffer_take(&out);
}

im_label im_phrase_percentile(const im_summary *summary, double share, double ns)
{
    im_label label = im_units_time(ns);
    if (summary->sample_count && !im_summary_supports(summary, share)) {
        strncat(label.text, IM_WEAK_MARK, sizeof label.text - strlen(label.text) - 1);
    }
    return label;
}

char *im_phrase_figure(const im_case *record, const im_figure *figure)
{
    const im_metric *metric = figure->metric;
    const im_case *phase = im_case_phase(record, metric->phase);
    double share = metric->form == IM_GIVEN ? 0 : im_statistic_share(metric->statistic);
    bool weak = share > 0.5 && phase && !im_summary_supports(&phase->summary, share);
    im_label value = im_metric_label(metric, figure->value);
    return metric->form == IM_GIVEN && !isnan(figure->low)
             ? im_str_format("%s (%s to %s)", value.text, im_metric_label(metric, figure->low).text,
                             im_metric_label(metric, figure->high).text)
             : im_str_format("%s%s", value.text, weak ? IM_WEAK_MARK : "");
}

/* The decimals hold for the usual range; a factor far from 1 gets three digits. */
static im_label factor(double value, int decimals)
{
    im_label label = im_units_number(value);
    if (value >= 0.1 && value < 100) {
        snprintf(label.text, sizeof label.text, "%.*f", decimals, value);
    }
    return label;
}

char *im_phrase_ratio(im_ratio r, const char *words, const char *lead)
{
    int decimals = r.ratio >= 10 ? 1 : r.ratio < 1.1 && !(r.high - r.low >= 0.1) ? 3 : 2;
    return isnan(r.low)
             ? im_str_format("%sx%s", factor(r.ratio, decimals).text, words)
             : im_str_format("%sx%s (%s%s to %s)", factor(r.ratio, decimals).text, words, lead,
                             factor(r.low, decimals).text, factor(r.high, decimals).text);
}

/* A factor of at least 1 for "faster", as people say it; otherwise the ratio of the times. */
static im_ratio as_spoken(const im_comparison *comparison)
{
    im_ratio r = comparison->estimate;
    return comparison->verdict == IM_FASTER ? im_ratio_inverse(r) : r;
}

char *im_phrase_short_verdict(const im_case *record, const im_group *group)
{
    static const char *const words[] = {[IM_INCONCLUSIVE] = " the time, inconclusive",
                                        [IM_SAME] = " same",
                                        [IM_FASTER] = " faster",
                                        [IM_SLOWER] = " slower"};
    /* The p50s stand beside it, and need not agree with a verdict about the mean. */
    return im_phrase_ratio(as_spoken(&record->comparison), words[record->comparison.verdict],
                           im_group_statistic(group) == IM_MEAN ? "per pass; " : "");
}

static void say_agreement(im_block *sentence, const im_agreement *agreement)
{
    if (isnan(agreement->max_abs)) {
        im_block_say(sentence, IM_PLAIN, "; outputs do not match");
    } else if (agreement->max_abs == 0) {
        im_block_say(sentence, IM_PLAIN, "; outputs are identical");
    } else if (agreement->agree) {
        im_block_say(sentence, IM_PLAIN, "; outputs agree within %.2g", agreement->max_abs);
    } else {
        im_block_say(sentence, IM_PLAIN, "; outputs differ by up to %.2g, cosine %.4f",
                     agreement->max_abs, agreement->cosine);
    }
}

void im_say_verdict(im_block *sentence, const im_case *record, const im_group *group)
{
    const char *reference = im_group_reference(group)->name;
    im_verdict verdict = record->comparison.verdict;
    im_ratio r = as_spoken(&record->comparison);
    im_buffer lead = {0};
    im_buffer words = {0};
    if (verdict == IM_SAME) {
        im_buffer_printf(&lead, "takes the same time as %s, within %g%%:", reference,
                         100 * group->threshold);
    } else if (verdict == IM_INCONCLUSIVE) {
        im_buffer_printf(&lead, "against %s is inconclusive:", reference);
        im_buffer_puts(&words, " the time");
    } else {
        im_buffer_puts(&lead, "is");
        im_buffer_printf(&words, " %s than %s", im_verdict_name(verdict), reference);
    }
    char *ratio = im_phrase_ratio(r, im_buffer_text(&words), "95% interval ");
    im_block_say(sentence, im_verdict_style(verdict), "%s %s %s%s", record->name, lead.data, ratio,
                 !isnan(r.low)                     ? ""
                 : record->comparison.repeat_count ? " (one repeat gives no interval)"
                                                   : " (it has no interval)");
    if (im_group_statistic(group) == IM_MEAN) {
        im_block_say(sentence, IM_PLAIN, " per pass over the inputs");
    }
    if (record->outputs.compared) {
        say_agreement(sentence, &record->outputs);
        if (im_json_flag(record->details, "generated_inputs")) {
            im_block_say(sentence, IM_PLAIN, " on generated noise");
        }
    }
    free(ratio);
    im_buffer_free(&lead);
    im_buffer_free(&words);
}

im_look im_verdict_style(im_verdict verdict)
{
    return verdict == IM_FASTER ? IM_GOOD : verdict == IM_SLOWER ? IM_BAD : IM_BOLD;
}

im_look im_status_style(im_status status)
{
    return status == IM_STATUS_SKIPPED ? IM_CAUTION : IM_BAD;
}

int im_short_name_length(const im_case *record, const im_group *group)
{
    size_t length = strlen(record->name);
    size_t label = strlen(group->label);
    bool labelled = label && length > label && record->name[length - label - 1] == ' '
                 && im_str_equal(record->name + length - label, group->label);
    return (int)(labelled ? length - label - 1 : length);
}

bool im_is_own_metric(const im_metric *metric)
{
    size_t i = 0;
    while (im_metric_at(NULL, i) && im_metric_at(NULL, i) != metric) {
        i++;
    }
    return !im_metric_at(NULL, i);
}
