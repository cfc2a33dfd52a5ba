#include "cli/trend.h"

#include "cli/conclusion.h"
#include "history/latest.h"
#include "history/trend.h"
#include "report/report.h"

static const im_option_set trend_options = {
    "Trends",
    (const im_option[]){
        {"threshold", "PCT", IM_OPTION_PERCENT, .help = "smaller steps are not looked for",
         .fallback = "1%"},
        {"fail-if-slower", "PCT", IM_OPTION_PERCENT, IM_OPTION_REPEATS,
         .help = "exit with 3 if the latest run is slower than those before it by more than this, "
                 "and with 4 if that cannot be decided"},
        {"fail-if-worse", "NAME=PCT,...", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "the same for any figure, as in p99=10%,peak=10%"},
        {0},
    },
};

/* The other reports list cases, and a trend has none. */
void im_trend_add_options(im_options *options)
{
    const im_report *const reports[] = {&im_json_report, &im_markdown_report, &im_html_report,
                                        &im_junit_report};
    im_options_add(options, &trend_options);
    for (size_t i = 0; i < IM_COUNT(reports); i++) {
        im_options_add(options, reports[i]->options);
    }
}

/* The options may name any figure of the history. */
static bool read_gate(const im_spec *spec, const im_history *history, im_gate *gate, im_error *err)
{
    const im_metric **own = NULL;
    size_t count = 0;
    json_t *seen = json_object();
    for (size_t i = 0; im_metric_at(NULL, i); i++) {
        json_object_set_new(seen, im_metric_at(NULL, i)->key, json_true());
    }
    for (const im_past_series *s = history->series; s < history->series + history->series_count;
         s++) {
        for (size_t i = 0; i < s->metric_count; i++) {
            if (!json_object_get(seen, s->metrics[i]->key)) {
                json_object_set_new(seen, s->metrics[i]->key, json_true());
                *IM_PUSH(own, count) = s->metrics[i];
            }
        }
    }
    *IM_PUSH(own, count) = NULL;
    bool ok = im_gate_from_spec(spec, own, gate, err);
    json_decref(seen);
    free(own);
    return ok;
}

im_exit im_trend_command(const im_spec *spec, im_error *err)
{
    double threshold = im_json_number(spec->values, "threshold", 0);
    im_history history = {0};
    im_result result = {0};
    im_gate gate = {0};
    im_exit code = IM_EXIT_USAGE;
    if (im_reports_check(spec, &result, err) && im_history_read(spec->targets, &history, err)
        && read_gate(spec, &history, &gate, err)) {
        im_trend_of(&history, threshold, &result);
        result.command = json_incref(spec->words);
        im_gate_outcome outcome = im_latest_judge(&gate, &history, threshold, &result);
        code = im_publish(spec, &result, err) ? im_exit_after_gate(IM_EXIT_OK, outcome) : code;
    }
    im_result_free(&result);
    im_history_free(&history);
    return code;
}
