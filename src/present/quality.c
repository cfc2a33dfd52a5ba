#include "present/quality.h"

#include "base/str.h"
#include "document/chart/scatter.h"
#include "document/charts.h"
#include "present/phrases.h"
#include "quality/frontier.h"

#include <math.h>

enum {
    WORST_ROWS_SHOWN = 3,
    MOST_SPOTS = 24,
    MOST_TICKS = 6,
    /* A sweep would otherwise fill a terminal with them. */
    MOST_GROUPS_IN_BODY = 3,
};

static const json_t *quality_of(const im_case *record)
{
    return json_object_get(record->details, "quality");
}

static const im_metric *time_metric(const im_group *group)
{
    return &im_statistics[im_group_statistic(group)];
}

static void add_heading(const im_case *last, const im_group *group, im_document *document)
{
    const json_t *quality = quality_of(last);
    const char *output = im_json_text(quality, "output", NULL);
    long long rows = im_json_int(quality, "rows", 0);
    bool generated = im_json_flag(quality, "generated");
    const char *data = generated ? "generated noise" : im_json_text(quality, "data", "the data");
    im_block *heading = im_document_say(document, IM_HEADING, IM_BOLD, "Quality%s%s on",
                                        *group->label ? " at " : "", group->label);
    im_block_say(heading, IM_BOLD, " %lld row%s of %s", rows, rows == 1 ? "" : "s", data);
    if (output) {
        im_document_say(document, IM_SENTENCE, IM_DIM,
                        "Output %s was scored as %s; --quality chooses otherwise.", output,
                        im_json_text(quality, "kind", "?"));
    }
    if (generated) {
        im_document_say(document, IM_SENTENCE, IM_CAUTION,
                        "Agreement on noise says little of real data; give yours with --text, "
                        "--images, --audio or --inputs.");
    }
}

/* The leading figure and the paired differences have their intervals beside them, and a page has
 * the others' folded away. */
static void add_figure(im_block *table, const im_case *record, const im_metric *metric, bool leads)
{
    const im_figure *figure = im_case_figure(record, metric->key);
    bool whole = leads || metric == &im_quality_metrics[IM_ACCURACY_DIFFERENCE]
              || metric == &im_quality_metrics[IM_PERPLEXITY_DIFFERENCE];
    if (figure && whole) {
        im_table_take(table, metric->heading, leads ? IM_BOLD : IM_PLAIN,
                      im_phrase_figure(record, figure));
    } else if (figure) {
        char *heading = im_str_format("%s (95%% interval)", metric->heading);
        im_table_text(table, metric->heading, IM_PLAIN,
                      im_metric_label(metric, figure->value).text);
        im_table_take(table, heading, IM_MINOR,
                      isnan(figure->low) ? NULL : im_phrase_figure(record, figure));
        free(heading);
    } else if (leads && im_is_quality_reference(record)) {
        im_table_text(table, metric->heading, IM_DIM, "reference");
    }
}

static void add_row(im_block *table, const im_case *record, const im_group *group,
                    const im_metric *leading, bool ranked)
{
    const im_metric *time = time_metric(group);
    const im_case *better = ranked ? im_quality_beaten_by(record, group) : NULL;
    double bytes = im_case_file_bytes(record);
    im_table_cell(table, "case", IM_KEY, "%.*s", im_short_name_length(record, group), record->name);
    im_table_text(table, time->heading, IM_PLAIN,
                  im_metric_label(time, im_case_value(record, time->key)).text);
    im_table_text(table, "peak", IM_PLAIN, im_units_bytes(record->peak_bytes).text);
    im_table_text(table, "file", IM_PLAIN, isnan(bytes) ? NULL : im_units_bytes(bytes).text);
    for (size_t i = 0; i < IM_MEASURE_COUNT; i++) {
        add_figure(table, record, &im_quality_metrics[i], leading == &im_quality_metrics[i]);
    }
    if (better) {
        im_table_cell(table, "trade", IM_DIM | IM_WORDS | IM_BARE, "beaten by %.*s",
                      im_short_name_length(better, group), better->name);
    } else if (ranked) {
        im_table_text(table, "trade", IM_GOOD | IM_WORDS | IM_BARE, "unbeaten");
    }
}

static char *phrase_of_harm(const json_t *row)
{
    for (size_t i = 0; i < IM_MEASURE_COUNT; i++) {
        const im_metric *metric = &im_quality_metrics[i];
        if (json_object_get(row, metric->key)) {
            return im_str_format(
                "%s %s", i == IM_COSINE_MEAN ? "cosine" : metric->heading,
                im_metric_label(metric, im_json_number(row, metric->key, NAN)).text);
        }
    }
    return im_str_format("%g places off", im_json_number(row, "places_moved", NAN));
}

static void add_worst_rows(const im_group *group, im_document *document)
{
    im_block *table = im_document_add(document, IM_TABLE);
    for (const im_case *each = group->cases; each < group->cases + group->case_count; each++) {
        const json_t *worst = json_object_get(quality_of(each), "worst");
        bool shown = im_quality_is_known(each) && im_json_int(quality_of(each), "rows", 0) > 1;
        for (size_t i = 0; shown && i < IM_MIN(json_array_size(worst), WORST_ROWS_SHOWN); i++) {
            const json_t *row = json_array_get(worst, i);
            im_table_cell(table, "worst rows of", IM_KEY | IM_DITTO, "%.*s",
                          im_short_name_length(each, group), each->name);
            im_table_take(table, "score", IM_WORDS | IM_BARE, phrase_of_harm(row));
            im_table_text(table, "row", IM_WORDS | IM_BARE, im_json_text(row, "name", "?"));
        }
    }
}

static im_spot spot_of(const im_case *record, const im_group *group, const im_metric *leading)
{
    const im_figure *figure = im_case_figure(record, leading->key);
    const im_metric *time = time_metric(group);
    return (im_spot){record->name,
                     {im_case_value(record, time->key) * time->unit->size,
                      record->peak_bytes / im_unit_mb.size,
                      im_case_file_bytes(record) / im_unit_mb.size},
                     im_quality_value(record, leading),
                     figure ? figure->low : NAN,
                     figure ? figure->high : NAN,
                     !im_quality_beaten_by(record, group)};
}

/* A narrow panel has room for few labels. */
static im_scale sparse(im_scale scale)
{
    size_t step = scale.tick_count > MOST_TICKS ? 2 : 1;
    scale.tick_count = (scale.tick_count + step - 1) / step;
    for (size_t i = 0; i < scale.tick_count; i++) {
        scale.ticks[i] = scale.ticks[i * step];
    }
    return scale;
}

/* Costs start at 0. A value that is infinite lies at the top. */
static void fit_scales(im_scatter_chart *chart)
{
    double low = NAN;
    double high = NAN;
    for (size_t panel = 0; panel < IM_SCATTER_PANELS; panel++) {
        double most = NAN;
        for (const im_spot *spot = chart->spots; spot < chart->spots + chart->count; spot++) {
            double up = isfinite(spot->up) ? spot->up : NAN;
            most = fmax(most, spot->across[panel]);
            low = fmin(low, fmin(up, spot->low));
            high = fmax(high, fmax(up, spot->high));
        }
        chart->across[panel].scale = most > 0 ? sparse(im_scale_linear(0, most)) : (im_scale){0};
    }
    chart->up.scale = im_scale_linear(low, high);
}

static void add_chart(const im_group *group, const im_metric *leading, im_block *charts)
{
    im_spot spots[MOST_SPOTS];
    im_scatter_chart chart = {.across = {{.title = "time of a call", .format = im_units_time},
                                         {.title = "peak memory (MB)"},
                                         {.title = "file (MB)"}},
                              .up = {.title = leading->heading, .format = leading->unit->format},
                              .spots = spots};
    im_drawing *drawing = im_charts_add(charts, *group->label ? group->label : leading->heading);
    for (size_t i = 0; drawing && i < group->case_count && chart.count < MOST_SPOTS; i++) {
        if (im_quality_is_known(&group->cases[i])) {
            spots[chart.count++] = spot_of(&group->cases[i], group, leading);
        }
    }
    if (drawing) {
        fit_scales(&chart);
        im_scatter_lay_out(&chart, drawing);
    }
}

/* Returns whether there was anything to add. */
static bool add_group(const im_group *group, im_block *charts, im_document *document)
{
    const im_metric *leading = im_quality_leading(group);
    const im_case *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *each = &group->cases[i];
        last = im_quality_is_known(each) ? each : last;
        count += last == each;
    }
    if (!last || (count == 1 && !leading)) {
        return false;
    }
    add_heading(last, group, document);
    im_block *table = im_document_add(document, IM_TABLE);
    for (const im_case *each = group->cases; each <= last; each++) {
        if (im_quality_is_known(each)) {
            add_row(table, each, group, leading, leading && count > 1);
        }
    }
    add_worst_rows(group, document);
    if (leading && count > 1) {
        add_chart(group, leading, charts);
    }
    return true;
}

void im_present_quality(const im_result *run, im_document *document)
{
    document->place = IM_ANSWER;
    im_block *charts = im_document_charts(
        document, "Quality against its costs",
        "A ring marks each case that no other beats. The lines are 95% intervals over the rows.");
    for (size_t i = 0, shown = 0; i < run->group_count; i++) {
        document->place = shown < MOST_GROUPS_IN_BODY ? IM_BODY : IM_APPENDIX;
        shown += add_group(run->groups[i], charts, document);
    }
    document->place = IM_BODY;
}
