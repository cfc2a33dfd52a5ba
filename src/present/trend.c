#include "present/trend.h"

#include "base/str.h"
#include "document/charts.h"
#include "stats/summary.h"

#include <math.h>

enum {
    SKETCH_WIDTH = 30,
    MOST_FILES_NAMED = 20,
};

/* A sketch of a steady series should look flat. */
static const double LEAST_SKETCH_RANGE = 0.1;

static const char *text(const json_t *object, const char *key)
{
    return im_json_text(object, key, "");
}

static im_label label(const json_t *object, const char *key)
{
    im_metric *metric = im_metric_foreign("", text(object, "unit"));
    im_label shown = im_metric_label(metric, im_json_number(object, key, NAN));
    free(metric);
    return shown;
}

/* The caller frees it. */
static char *machine_of(const json_t *object)
{
    return im_str_format("%s (%s)", text(object, "machine"), text(object, "machine_id"));
}

static char *sketch(const json_t *values)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = json_array_size(values);
    size_t width = IM_MIN(count, SKETCH_WIDTH);
    double *all = im_alloc(count, sizeof *all);
    double heights[SKETCH_WIDTH];
    double low = INFINITY;
    double high = 0;
    for (size_t i = 0; i < count; i++) {
        all[i] = json_number_value(json_array_get(values, i));
    }
    for (size_t i = 0; i < width; i++) {
        size_t first = i * count / width;
        heights[i] = im_stats_median(all + first, (i + 1) * count / width - first);
        low = fmin(low, heights[i]);
        high = fmax(high, heights[i]);
    }
    im_buffer out = {0};
    for (size_t i = 0; i < width; i++) {
        double share = (heights[i] - low) / fmax(high - low, LEAST_SKETCH_RANGE * high);
        im_buffer_puts(&out, bars[lround(fmin(fmax(share, 0), 1) * 7)]);
    }
    free(all);
    return im_buffer_take(&out);
}

static void add_series(im_block *table, const json_t *series)
{
    double spread = im_json_number(series, "spread", NAN);
    im_table_text(table, "case", IM_KEY | IM_DITTO, text(series, "case"));
    im_table_text(table, "figure", IM_KEY, text(series, "figure"));
    im_table_cell(table, "runs", IM_PLAIN, "%lld", (long long)im_json_int(series, "runs", 0));
    im_table_text(table, "latest", IM_BOLD, label(series, "latest").text);
    im_table_take(table, "spread", IM_PLAIN,
                  isnan(spread) ? NULL : im_str_format("%.1f%%", 100 * spread));
    im_table_cell(table, "last run", IM_WORDS, "%.10s", text(series, "time"));
    im_table_take(table, "history", IM_WORDS | IM_BARE, sketch(json_object_get(series, "values")));
}

/* The leading figures of each machine, and the rest in the appendix. */
static void add_machines(json_t *machines, im_document *document)
{
    const char *name = NULL;
    json_t *own = NULL;
    json_object_foreach (machines, name, own) {
        im_block *leading = im_document_table(document, "On %s", name);
        document->place = IM_APPENDIX;
        im_block *rest = im_document_table(document, "Other figures on %s", name);
        document->place = IM_BODY;
        for (size_t i = 0; i < json_array_size(own); i++) {
            const json_t *series = json_array_get(own, i);
            add_series(im_json_flag(series, "leading") ? leading : rest, series);
        }
    }
}

static void say_origin(im_block *line, const json_t *step)
{
    const char *key = NULL;
    json_t *value = NULL;
    im_block_say(line, IM_PLAIN, " from %s", text(step, "file"));
    if (*text(step, "commit")) {
        im_block_say(line, IM_PLAIN, ", commit %.12s", text(step, "commit"));
    }
    json_object_foreach (json_object_get(step, "tags"), key, value) {
        im_block_say(line, IM_PLAIN, ", %s=%s", key,
                     json_is_string(value) ? json_string_value(value) : "?");
    }
}

/* `steps` are those of one case's figures at one run. */
static void say_step(const json_t *steps, bool several_machines, im_document *document)
{
    const json_t *step = json_array_get(steps, 0);
    const char *cause = text(step, "cause");
    im_look style = im_str_equal(cause, "machine")                ? IM_CAUTION
                  : im_str_equal(text(step, "verdict"), "worse")  ? IM_BAD
                  : im_str_equal(text(step, "verdict"), "better") ? IM_GOOD
                                                                  : IM_BOLD;
    im_block *line = im_document_say(document, IM_SENTENCE, IM_PLAIN,
                                     "%s%s%s: ", text(step, "case"), several_machines ? " on " : "",
                                     several_machines ? text(step, "machine") : "");
    im_block_say(line, style, "%s %+.1f%%", text(step, "figure"),
                 100 * (im_json_number(step, "ratio", NAN) - 1));
    im_block_say(line, IM_PLAIN, " (%+.1f%% to %+.1f%%; was %s, is %s)",
                 100 * (im_json_number(step, "low", NAN) - 1),
                 100 * (im_json_number(step, "high", NAN) - 1), label(step, "before").text,
                 label(step, "after").text);
    say_origin(line, step);
    im_block_say(line, IM_PLAIN, ". Cause: %s; %s.", cause, text(step, "evidence"));
    for (size_t i = 1; i < json_array_size(steps); i++) {
        im_block_say(line, IM_DIM, "%s%s%s", i == 1 ? " Also in " : ", ",
                     text(json_array_get(steps, i), "figure"),
                     i + 1 == json_array_size(steps) ? "." : "");
    }
}

static void add_steps(const json_t *steps, bool several_machines, im_document *document)
{
    json_t *events = json_object();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        char *key =
            im_str_format("%s\n%s\n%s\n%s\n%s", text(step, "case"), text(step, "machine"),
                          text(step, "machine_id"), text(step, "file"), text(step, "cause"));
        json_array_append(im_json_child_array(events, key), step);
        free(key);
    }
    size_t count = json_object_size(events);
    document->place = IM_ANSWER;
    if (count) {
        im_document_say(document, IM_HEADING, IM_BOLD, "%zu step%s", count, count == 1 ? "" : "s");
    } else {
        im_document_say(
            document, IM_SENTENCE, IM_PLAIN,
            "No step was found. One shows once there are three runs on each side of it.");
    }
    for (void *at = json_object_iter(events); at; at = json_object_iter_next(events, at)) {
        say_step(json_object_iter_value(at), several_machines, document);
    }
    document->place = IM_BODY;
    json_decref(events);
}

/* `steps` are its own. Runs count from 1. */
static void plot(const json_t *series, const json_t *steps, im_block *charts)
{
    const json_t *values = json_object_get(series, "values");
    double stride = im_json_number(series, "runs_per_value", 1);
    double runs = im_json_number(series, "runs", 1);
    im_metric *metric = im_metric_foreign("", text(series, "unit"));
    double size = metric->unit->size;
    im_curve measured = {.name = "runs"};
    im_curve levels = {.name = "levels, with their steps"};
    for (size_t i = 0; i < json_array_size(values); i++) {
        *IM_PUSH(measured.points, measured.count) =
            (im_point){1 + (double)i * stride, size * json_number_value(json_array_get(values, i))};
    }
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        double at = im_json_number(step, "index", 0) + 0.5;
        double before = size * im_json_number(step, "before", NAN);
        double after = size * im_json_number(step, "after", NAN);
        const im_point corners[] = {{1, before}, {at, before}, {at, after}, {runs, after}};
        for (size_t j = i > 0; j < IM_COUNT(corners) - (i + 1 < json_array_size(steps)); j++) {
            *IM_PUSH(levels.points, levels.count) = corners[j];
        }
    }
    im_curve_chart chart = {
        .across = {im_scale_linear(0, fmax(runs, 5)), "run", NULL},
        .up = {.title = text(series, "figure"), .format = metric->unit->format}};
    *IM_PUSH(chart.curves, chart.count) = measured;
    if (levels.count) {
        *IM_PUSH(chart.curves, chart.count) = levels;
    }
    char *caption = im_str_format("%s on %s", text(series, "case"), text(series, "machine"));
    im_charts_add_curves(charts, caption, &chart);
    free(caption);
    free(metric);
}

/* A page has room for only some charts of each figure, and those with steps come first. */
static void add_charts(const json_t *all, const json_t *steps, im_document *document)
{
    size_t count = json_array_size(all);
    json_t **own = im_alloc(count, sizeof(json_t *));
    json_t *blocks = json_object();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        size_t index = (size_t)im_json_int(json_array_get(steps, i), "series", -1);
        if (index < count) {
            own[index] = own[index] ? own[index] : json_array();
            json_array_append(own[index], json_array_get(steps, i));
        }
    }
    for (size_t i = 0; i < count; i++) {
        const char *figure = text(json_array_get(all, i), "figure");
        if (!json_object_get(blocks, figure)) {
            im_json_set_int(blocks, figure, (int64_t)document->count);
            im_document_charts(document, figure, "");
        }
    }
    for (size_t i = 0; i < 2 * count; i++) {
        const json_t *series = json_array_get(all, i % count);
        if ((own[i % count] != NULL) == (i < count)
            && json_array_size(json_object_get(series, "values"))) {
            plot(series, own[i % count],
                 document->blocks[im_json_int(blocks, text(series, "figure"), 0)]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        json_decref(own[i]);
    }
    free(own);
    json_decref(blocks);
}

static void add_passed_over(const json_t *files, im_document *document)
{
    size_t count = json_array_size(files);
    for (size_t i = 0; i < IM_MIN(count, MOST_FILES_NAMED); i++) {
        im_block_say(im_document_say(document, IM_SENTENCE, IM_CAUTION, "passed over"), IM_PLAIN,
                     " %s", text(json_array_get(files, i), "reason"));
    }
    if (count > MOST_FILES_NAMED) {
        im_block_say(im_document_say(document, IM_SENTENCE, IM_CAUTION, "passed over"), IM_PLAIN,
                     " %zu more files; --export-json lists them", count - MOST_FILES_NAMED);
    }
}

bool im_present_trend(const im_result *result, im_document *document)
{
    const json_t *all = json_object_get(result->details, "series");
    const json_t *steps = json_object_get(result->details, "steps");
    if (result->group_count || !all) {
        return false;
    }
    json_t *machines = json_object();
    for (size_t i = 0; i < json_array_size(all); i++) {
        char *name = machine_of(json_array_get(all, i));
        json_array_append(im_json_child_array(machines, name), json_array_get(all, i));
        free(name);
    }
    im_buffer_puts(&document->title, "Figures over time");
    add_machines(machines, document);
    add_passed_over(json_object_get(result->details, "passed_over"), document);
    add_steps(steps, json_object_size(machines) > 1, document);
    if (document->has_charts) {
        add_charts(all, steps, document);
    }
    json_decref(machines);
    return true;
}
