#include "history/latest.h"

#include "base/str.h"
#include "history/track.h"

#include <math.h>

enum {
    LEAST_FREEDOM = 2,
    /* So many runs before the latest may belong to a step that cannot be seen yet. */
    UNSETTLED_RUNS = 2,
    LEAST_SETTLED_RUNS = 5,
    MOST_BASELINE_RUNS = 30,
    /* For so many runs, a step is not taken for the new normal. */
    RECENT_RUNS = 10,
};

typedef struct {
    const im_past_series *series; /* NULL for the whole history */
    bool several_machines;
    json_t *checks;
} trial;

/* The logarithm of a ratio, and half the width of its interval. */
typedef struct {
    double centre, reach;
    im_stretch before, after;
} change;

static IM_PRINTF(4, 5) void note(const trial *t, const char *check, im_gate_outcome outcome,
                                 const char *format, ...)
{
    static const char *const names[] = {"passed", "undecided", "failed"};
    im_buffer message = {0};
    va_list args;
    va_start(args, format);
    im_buffer_vprintf(&message, format, args);
    va_end(args);
    char *name = !t->series ? NULL
               : t->several_machines
                   ? im_str_format("%s on %s", t->series->name, t->series->machine)
                   : im_str_copy(t->series->name);
    json_array_append_new(t->checks, json_pack("{so ss ss so}", "case", im_json_from_text(name),
                                               "check", check, "outcome", names[outcome], "message",
                                               im_json_from_text(message.data)));
    im_buffer_free(&message);
    free(name);
}

/* The latest run against a level, by the spread of the runs before `end`. */
static change against(const im_track *track, im_stretch level, size_t end)
{
    size_t freedom = 0;
    double spread = im_track_spread(track, end, &freedom);
    size_t to = IM_MIN(level.to, end);
    size_t count = IM_MIN(to - level.from, MOST_BASELINE_RUNS);
    double reach = freedom < LEAST_FREEDOM
                     ? NAN
                     : im_student_critical(0.95, freedom) * spread * sqrt(1 + 1 / (double)count);
    im_stretch before = {to - count, to};
    im_stretch after = {track->count - 1, track->count};
    return (change){track->logs[after.from] - im_track_centre(track, before), reach, before, after};
}

static void judge_change(const trial *t, const char *check, const im_track *track, change c,
                         double bound, const char *since)
{
    static const char *const relations[] = {"within", "on both sides of", "beyond"};
    bool higher = track->metric->better == IM_HIGHER_IS_BETTER;
    double worse = higher ? -c.centre : c.centre;
    double most = higher ? -log1p(-bound) : log1p(bound);
    im_gate_outcome outcome = worse - c.reach > most  ? IM_GATE_FAILED
                            : worse + c.reach <= most ? IM_GATE_PASSED
                                                      : IM_GATE_UNDECIDED;
    im_buffer evidence = {0};
    bool excused =
        outcome == IM_GATE_FAILED
        && im_str_equal(im_track_cause(track, c.before, c.after, c.centre, &evidence), "machine");
    note(t, check, excused ? IM_GATE_UNDECIDED : outcome,
         "%s changed by %+.1f%% to %+.1f%% %s, %s the %g%% allowed%s%s",
         im_metric_words(track->metric), 100 * expm1(c.centre - c.reach),
         100 * expm1(c.centre + c.reach), since, relations[outcome], 100 * bound,
         excused                        ? ", but so did the machine: "
         : outcome == IM_GATE_UNDECIDED ? "; measure it beside its baseline in one run"
                                        : "",
         excused ? evidence.data : "");
    im_buffer_free(&evidence);
}

static void judge_track(const trial *t, const char *check, const im_track *track, double bound)
{
    im_stretch level = im_track_level(track, track->step_count);
    size_t end = track->count - 1;
    end -= end - level.from >= LEAST_SETTLED_RUNS + UNSETTLED_RUNS ? UNSETTLED_RUNS : 0;
    change latest = against(track, level, end);
    if (isnan(latest.reach)) {
        note(t, check, IM_GATE_UNDECIDED,
             "it has %zu earlier run%s on this machine, and needs %d to know their spread", end,
             end == 1 ? "" : "s", LEAST_FREEDOM + 1);
        return;
    }
    judge_change(t, check, track, latest, bound, "from the runs before");
    for (size_t i = track->step_count; i && track->count - track->steps[i - 1].at <= RECENT_RUNS;
         i--) {
        const im_step *step = &track->steps[i - 1];
        im_stretch former = im_track_level(track, i - 1);
        /* All runs since the last step speak for the latest, unless that has left their level. */
        bool typical = i == track->step_count && fabs(latest.centre) <= latest.reach;
        change whole = {step->after - step->before, step->reach, former, level};
        char *since = im_str_format("since the step %zu runs ago", track->count - step->at);
        judge_change(t, check, track, typical ? whole : against(track, former, end), bound, since);
        free(since);
    }
}

/* Returns whether the series has ever had the figure. */
static bool judge_figure(const trial *t, const char *check, const char *key, double bound,
                         double threshold)
{
    const im_past_series *series = t->series;
    size_t metric = 0;
    while (metric < series->metric_count && !im_str_equal(series->metrics[metric]->key, key)) {
        metric++;
    }
    if (metric == series->metric_count) {
        return false;
    }
    im_track track = im_track_of(series, metric, threshold);
    if (!isfinite(im_past_value(&series->points[series->count - 1], metric))) {
        note(t, check, IM_GATE_UNDECIDED, "%s was not measured in the latest run", key);
    } else if (!track.logs) {
        note(t, check, IM_GATE_UNDECIDED, "%s has been 0, and so has no ratio; use --limit", key);
    } else {
        judge_track(t, check, &track, bound);
    }
    im_track_free(&track);
    return true;
}

/* Whether it was fed as much as in the runs before it that are needed to judge it. */
static bool work_is_steady(const im_past_series *series)
{
    const im_past_point *latest = &series->points[series->count - 1];
    size_t alike = 0;
    for (const im_past_point *p = latest; alike <= LEAST_FREEDOM && p > series->points;) {
        p--;
        if (!p->trouble && p->work != latest->work) {
            return false;
        }
        alike += !p->trouble;
    }
    return true;
}

static void judge_series(const im_gate *gate, const trial *t, double threshold, bool *applied)
{
    const im_past_point *latest = &t->series->points[t->series->count - 1];
    if (latest->trouble) {
        note(t, "status", latest->failed ? IM_GATE_FAILED : IM_GATE_UNDECIDED,
             "its latest run has no figures: %s", latest->trouble);
        return;
    }
    if (!work_is_steady(t->series)) {
        note(t, "status", IM_GATE_UNDECIDED,
             "its inputs differ in size from those of a recent run; add runs with the new ones");
        return;
    }
    if (gate->most_ratio > 0) {
        judge_figure(t, "slower", t->series->leading, gate->most_ratio - 1, threshold);
    }
    for (size_t i = 0; i < gate->demand_count; i++) {
        const char *key = gate->demands[i].metric->key;
        applied[i] |= judge_figure(t, key, key, gate->demands[i].bound, threshold);
    }
}

static const im_past_run *run_from_end(const im_past_series *series, size_t back)
{
    return back < series->count ? series->points[series->count - 1 - back].run : NULL;
}

/* The run in which the cases of the newest file were measured the time before, or NULL. All that
 * came after it is the latest round. */
static const im_past_run *former_round(const im_history *history)
{
    const im_past_run *newest = NULL;
    const im_past_run *former = NULL;
    for (size_t i = 0; i < history->series_count; i++) {
        const im_past_run *last = run_from_end(&history->series[i], 0);
        newest = !newest || last->rank > newest->rank ? last : newest;
    }
    for (size_t i = 0; newest && i < history->series_count; i++) {
        const im_past_run *before = run_from_end(&history->series[i], 1);
        if (run_from_end(&history->series[i], 0)->file_index == newest->file_index && before
            && (!former || before->rank > former->rank)) {
            former = before;
        }
    }
    return former;
}

im_gate_outcome im_latest_judge(const im_gate *gate, const im_history *history, double threshold,
                                im_result *result)
{
    if (!im_gate_is_set(gate)) {
        return IM_GATE_PASSED;
    }
    const im_past_run *former = former_round(history);
    trial t = {.checks = json_array()};
    bool applied[IM_MOST_DEMANDS] = {0};
    for (size_t i = 0; i < history->series_count; i++) {
        t.several_machines |= !im_str_equal(history->series[i].machine, history->series->machine);
    }
    for (t.series = history->series; t.series < history->series + history->series_count;
         t.series++) {
        const im_past_run *last = run_from_end(t.series, 0);
        if (!former || last->rank > former->rank) {
            judge_series(gate, &t, threshold, applied);
        } else if (last->file_index == former->file_index) {
            note(&t, "status", IM_GATE_UNDECIDED, "it is missing from the latest result");
        }
    }
    t.series = NULL;
    for (size_t i = 0; i < gate->demand_count; i++) {
        if (!applied[i]) {
            note(&t, gate->demands[i].metric->key, IM_GATE_UNDECIDED,
                 "there is no case to judge %s on", im_metric_words(gate->demands[i].metric));
        }
    }
    if (history->newest_is_damaged) {
        note(&t, "status", IM_GATE_UNDECIDED, "the newest file, %s, was passed over",
             history->newest_is_damaged);
    }
    return im_gate_record(result, t.checks);
}
