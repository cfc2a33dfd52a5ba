#include "history/history.h"

#include "analysis/levels.h"
#include "analysis/work.h"
#include "base/file.h"
#include "base/str.h"
#include "host/platform.h"
#include "host/system.h"
#include "result/sources.h"
#include "workload/registry.h"

#include <math.h>
#include <string.h>

enum {
    /* Of the series of one name, those that a case's settings are held against. */
    MOST_VARIANTS = 64
};

typedef struct {
    im_history *history;
    size_t files;
    double newest; /* the latest time at which one was written */
} reader;

double im_past_value(const im_past_point *point, size_t metric)
{
    return metric < point->value_count ? point->values[metric] : NAN;
}

/* A setting that only one of them has is a change within a series, as when a release adds one. */
static bool conflict(const json_t *params, const json_t *others)
{
    bool found = false;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)params, key, value) {
        found |= json_object_get(others, key) && !json_equal(value, json_object_get(others, key));
    }
    return found;
}

static im_past_series *find_series(const im_history *history, const char *key,
                                   const im_case *record, const im_past_run *run)
{
    const json_t *variants = json_object_get(history->index, key);
    size_t count = json_array_size(variants);
    for (size_t i = count; i > count - IM_MIN(count, MOST_VARIANTS); i--) {
        im_past_series *series =
            &history->series[json_integer_value(json_array_get(variants, i - 1))];
        if (!conflict(record->params, series->params)
            && series->points[series->count - 1].run != run) {
            return series;
        }
    }
    return NULL;
}

/* As in `compare`, a case is known by its name, and else by its id. */
static im_past_series *series_of(im_history *history, const im_result *part,
                                 const im_case_cursor *at, const im_past_run *run)
{
    const im_identity id = im_system_identity(part->system);
    const char *place = im_json_text(json_object_get(part->details, "tags"), "machine",
                                     im_json_text(part->details, "on", ""));
    const char *suite_run = im_json_text(part->details, "run", "");
    char *own = im_result_own_name(part, at->record);
    char *name = im_str_format("%s%s%s", suite_run, *suite_run ? ": " : "", own);
    char *keys[] = {im_str_format("%s %s\n%s %s", id.hex, place, at->record->kind, name),
                    im_str_format("%s %s\n%s\n%s", id.hex, place, suite_run, at->record->id)};
    im_past_series *series = find_series(history, keys[0], at->record, run);
    series = series ? series : find_series(history, keys[1], at->record, run);
    bool is_new = !series;
    if (is_new) {
        series = IM_PUSH(history->series, history->series_count);
        *series = (im_past_series){
            im_str_copy(name), im_str_copy(*place ? place : im_json_text(part->system, "cpu", "?")),
            im_str_copy(id.hex), json_incref(at->record->params),
            .leading = im_statistics[im_group_statistic(at->group)].key};
    }
    for (size_t i = 0; i < IM_COUNT(keys); i++) {
        if (is_new || !json_object_get(history->index, keys[i])) {
            json_array_append_new(im_json_child_array(history->index, keys[i]),
                                  json_integer(series - history->series));
        }
        free(keys[i]);
    }
    free(name);
    free(own);
    return series;
}

static const json_t *facts_of(im_history *history, const im_result *part, const im_case *record)
{
    static const char *const system_keys[] = {"usable_cores", "os", "platform", "governor",
                                              "on_battery"};
    json_t *facts = json_pack(
        "{s{sO*} sO* sO s{}}", "model", "sha256",
        json_object_get(json_object_get(record->details, "artifact"), "sha256"), "runtime",
        json_object_get(record->details, "runtime"), "settings", record->params, "system");
    for (size_t i = 0; i < IM_COUNT(system_keys); i++) {
        json_object_set(json_object_get(facts, "system"), system_keys[i],
                        json_object_get(part->system, system_keys[i]));
    }
    char *key = json_dumps(facts, JSON_COMPACT | JSON_SORT_KEYS);
    if (!json_object_get(history->facts, key)) {
        json_object_set(history->facts, key, facts);
    }
    json_decref(facts);
    facts = json_object_get(history->facts, key);
    free(key);
    return facts;
}

static size_t metric_index(im_history *history, im_past_series *series, const im_figure *figure)
{
    size_t i = 0;
    while (i < series->metric_count
           && !im_str_equal(series->metrics[i]->key, figure->metric->key)) {
        i++;
    }
    if (i == series->metric_count) {
        const im_metric *metric = figure->metric;
        if (figure->foreign) {
            im_metric *copy = im_metric_foreign(metric->key, metric->unit->name);
            metric = *IM_PUSH(history->foreign, history->foreign_count) = copy;
        }
        *IM_PUSH(series->metrics, series->metric_count) = metric;
    }
    return i;
}

static void add_point(im_history *history, const im_result *part, const im_case_cursor *at,
                      const im_past_run *run)
{
    const im_case *record = at->record;
    im_past_series *series = series_of(history, part, at, run);
    im_past_point *point = IM_PUSH(series->points, series->count);
    point->run = run;
    point->failed = record->status != IM_STATUS_OK && record->status != IM_STATUS_SKIPPED;
    point->trouble = part->interrupted                           ? "interrupted"
                   : record->status != IM_STATUS_OK              ? im_status_name(record->status)
                   : im_case_has_warning(record, "not_a_timing") ? "not timed"
                                                                 : NULL;
    if (point->trouble) {
        return;
    }
    point->facts = facts_of(history, part, record);
    point->yardstick = im_level_of(record, 0, 1).mean;
    point->busy = log(record->cpu_ns_per_call / record->summary.mean_ns);
    point->other_load = record->other_load;
    point->work = im_work_size(record);
    for (size_t i = 0; i < record->figure_count; i++) {
        size_t index = metric_index(history, series, &record->figures[i]);
        while (point->value_count <= index) {
            *IM_PUSH(point->values, point->value_count) = NAN;
        }
        point->values[index] = record->figures[i].value;
    }
}

static void add_run(reader *r, const im_result *part, const char *path)
{
    im_past_run *run = im_alloc(1, sizeof *run);
    json_t *tags = json_object();
    json_object_update(tags, json_object_get(part->details, "tags"));
    *run = (im_past_run){
        im_str_copy(path), r->files, im_str_copy(im_json_text(part->system, "time", "")),
        json_pack("{so ss?}", "tags", tags, "commit", im_json_text(part->details, "commit", NULL)),
        r->history->run_count};
    *IM_PUSH(r->history->runs, r->history->run_count) = run;
    for (im_case_cursor at = {0}; im_result_next_case(part, &at);) {
        if (at.group->relation != IM_SEARCH) {
            add_point(r->history, part, &at, run);
        }
    }
}

/* What `compare` and `trend` save is no run, and nor is a suite's run that gave no result. */
static void add_file(reader *r, const char *path, const struct stat *status)
{
    im_result result = {0};
    im_result part = {0};
    im_error err = {0};
    json_t *entry = NULL;
    bool ok = im_result_open(path, &result, &err);
    size_t runs_before = r->history->run_count;
    bool lost = false;
    r->files++;
    for (size_t next = 0; ok && im_result_next_part(&result, &next, &part);) {
        lost |= json_object_get(part.details, "error") != NULL;
        if (part.group_count && !json_object_get(part.details, "compare")
            && !json_object_get(part.details, "error")) {
            add_run(r, &part, path);
        }
    }
    ok = ok
      && (!lost || r->history->run_count > runs_before
          || im_fail(&err, "%s: none of its runs gave a result; run it again", path));
    if (!ok) {
        entry = json_pack("{so so}", "file", im_json_from_text(path), "reason",
                          im_json_from_text(err.message));
        json_array_append_new(r->history->passed_over, entry);
    }
    struct timespec modified = im_platform_modified(status);
    double time = (double)modified.tv_sec + (double)modified.tv_nsec / 1e9;
    if (time >= r->newest && (!ok || result.group_count)) {
        r->newest = time;
        r->history->newest_is_damaged = im_json_text(entry, "file", NULL);
    }
    im_result_free(&result);
}

/* Within a folder, a link to a folder is not followed, since it could lead in a circle. */
static bool add_path(reader *r, const char *path, bool named, im_error *err)
{
    struct stat status = {0};
    if ((named ? stat : lstat)(path, &status) != 0) {
        return !named || im_fail(err, "%s: no such file or folder; check the path", path);
    }
    if (!S_ISDIR(status.st_mode)) {
        if (named || (im_str_ends(path, ".json") && !S_ISFIFO(status.st_mode))) {
            add_file(r, path, &status);
        }
        return true;
    }
    char **names = NULL;
    size_t count = 0;
    bool ok = im_file_list(path, &names, &count, err);
    for (size_t i = 0; i < count; i++) {
        char *inner = im_path_join(path, names[i]);
        ok = ok && add_path(r, inner, false, err);
        free(inner);
        free(names[i]);
    }
    free(names);
    return ok;
}

static int by_time(const void *a, const void *b)
{
    const im_past_run *first = *(im_past_run *const *)a;
    const im_past_run *second = *(im_past_run *const *)b;
    int order = strcmp(first->time, second->time);
    return order ? order : (first->rank > second->rank) - (first->rank < second->rank);
}

static int by_rank(const void *a, const void *b)
{
    size_t first = ((const im_past_point *)a)->run->rank;
    size_t second = ((const im_past_point *)b)->run->rank;
    return (first > second) - (first < second);
}

/* A run that is in two files, as in a suite's report and its own, is evidence only once. */
static void drop_copies(im_past_series *series)
{
    size_t kept = 1;
    for (size_t i = 1; i < series->count; i++) {
        const im_past_point *last = &series->points[kept - 1];
        im_past_point *point = &series->points[i];
        if (*point->run->time && im_str_equal(point->run->time, last->run->time)
            && im_past_value(point, 0) == im_past_value(last, 0)) {
            free(point->values);
        } else {
            series->points[kept++] = *point;
        }
    }
    series->count = kept;
}

bool im_history_read(const json_t *paths, im_history *history, im_error *err)
{
    *history =
        (im_history){.passed_over = json_array(), .index = json_object(), .facts = json_object()};
    reader r = {.history = history};
    for (size_t i = 0; i < json_array_size(paths); i++) {
        if (!add_path(&r, json_string_value(json_array_get(paths, i)), true, err)) {
            return false;
        }
    }
    if (!history->series_count) {
        return im_fail(err, "%s",
                       im_json_text(json_array_get(history->passed_over, 0), "reason",
                                    "no result was found; name files that --export-json wrote, or "
                                    "their folder"));
    }
    qsort(history->runs, history->run_count, sizeof(im_past_run *), by_time);
    for (size_t i = 0; i < history->run_count; i++) {
        history->runs[i]->rank = i;
    }
    for (im_past_series *s = history->series; s < history->series + history->series_count; s++) {
        qsort(s->points, s->count, sizeof *s->points, by_rank);
        drop_copies(s);
    }
    return true;
}

void im_history_free(im_history *history)
{
    for (im_past_series *s = history->series; s < history->series + history->series_count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            free(s->points[i].values);
        }
        free(s->points);
        free(s->metrics);
        free(s->name);
        free(s->machine);
        free(s->machine_id);
        json_decref(s->params);
    }
    for (size_t i = 0; i < history->run_count; i++) {
        free(history->runs[i]->file);
        free(history->runs[i]->time);
        json_decref(history->runs[i]->labels);
        free(history->runs[i]);
    }
    for (size_t i = 0; i < history->foreign_count; i++) {
        free(history->foreign[i]);
    }
    free(history->foreign);
    free(history->runs);
    free(history->series);
    json_decref(history->passed_over);
    json_decref(history->index);
    json_decref(history->facts);
    *history = (im_history){0};
}
