#include "suite/tasks.h"

#include "analysis/analysis.h"
#include "analysis/saved.h"
#include "base/file.h"
#include "base/jsonprint.h"
#include "base/sha256.h"
#include "base/str.h"
#include "host/git.h"
#include "host/platform.h"
#include "host/system.h"
#include "result/read.h"
#include "result/sources.h"
#include "suite/files.h"
#include "suite/scripts.h"
#include "workload/registry.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_STEM_BYTES = 80,
    USAGE_CODE = 2,
};

/* The name changes with all that the result depends on, so the older files are a history. */
static char *path_for(const im_suite *suite, const im_task *task, const char *this_machine)
{
    const im_suite_run *run = task->run;
    json_t *key = json_pack("[s O s s O O]", IM_VERSION, suite->commit, run->name,
                            task->site->kind == IM_SITE_LOCAL ? this_machine : task->site->name,
                            run->words, run->files);
    char *text = json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS);
    im_sha256 hash = im_sha256_bytes((im_bytes){(const uint8_t *)text, strlen(text)});
    im_buffer stem = {0};
    /* A label names this machine only beside others. */
    for (const char *c = task->site->kind == IM_SITE_LOCAL ? run->name : task->label;
         *c && stem.size < MOST_STEM_BYTES; c++) {
        if (isalnum((unsigned char)*c)) {
            im_buffer_putc(&stem, *c);
        } else if (stem.size && stem.data[stem.size - 1] != '-') {
            im_buffer_putc(&stem, '-');
        }
    }
    char *path = im_str_format("%s/%s%s%.12s.json", suite->folder, im_buffer_text(&stem),
                               stem.size && stem.data[stem.size - 1] != '-' ? "-" : "", hash.hex);
    im_buffer_free(&stem);
    free(text);
    json_decref(key);
    return path;
}

/* A wrong answer will be wrong again, but whatever else failed may have been mended. */
static bool resume(im_task *task)
{
    bool ok = im_result_open(task->path, &task->result, &(im_error){0}) && task->result.group_count
           && !task->result.interrupted;
    for (im_case_cursor at = {0}; ok && im_result_next_case(&task->result, &at);) {
        im_status status = at.record->status;
        ok = status == IM_STATUS_OK || status == IM_STATUS_WRONG || status == IM_STATUS_SKIPPED;
    }
    if (!ok) {
        im_result_free(&task->result);
    }
    return ok;
}

/* An earlier result stays for a history, under a name that no rerun takes. */
static void set_aside(const char *path)
{
    struct stat old = {0};
    if (stat(path, &old) == 0) {
        struct timespec at = im_platform_modified(&old);
        char *kept = im_str_format("%.*s-%lld.%09ld.json", (int)(strrchr(path, '.') - path), path,
                                   (long long)at.tv_sec, at.tv_nsec);
        rename(path, kept);
        free(kept);
    }
}

void im_tasks_make(im_suite *suite)
{
    json_t *system = im_system_describe("", 0);
    const im_identity here = im_system_identity(system);
    json_decref(system);
    suite->commit = im_git_commit(".");
    suite->task_count = suite->run_count * suite->site_count;
    suite->tasks = im_alloc(suite->task_count, sizeof *suite->tasks);
    for (size_t i = 0; i < suite->task_count; i++) {
        im_task *task = &suite->tasks[i];
        task->run = &suite->runs[i / suite->site_count];
        task->site = &suite->sites[i % suite->site_count];
        const char *name = task->run->name;
        task->label = suite->site_count == 1 && task->site->kind == IM_SITE_LOCAL && *name
                        ? im_str_copy(name)
                        : im_str_format("%s%s%s", name, *name ? " on " : "", task->site->name);
        task->path = suite->folder ? path_for(suite, task, here.hex) : NULL;
        if (task->path && suite->fresh) {
            set_aside(task->path);
        }
        task->over = task->reused = task->path && !suite->fresh && resume(task);
        suite->over_count += task->over;
    }
}

static void end(im_suite *suite, im_task *task)
{
    task->over = true;
    suite->over_count++;
    suite->tell(suite, task);
}

static char *without_far_root(const char *text)
{
    im_buffer kept = {0};
    for (const char *at; (at = strstr(text, IM_FAR_ROOT)); text = at + strlen(IM_FAR_ROOT)) {
        im_buffer_add(&kept, text, (size_t)(at - text));
    }
    im_buffer_puts(&kept, text);
    return im_buffer_take(&kept);
}

void im_task_fail(im_suite *suite, im_task *task, const char *message)
{
    static const char lead[] = "infermeter: ";
    task->error = without_far_root(message + (im_str_starts(message, lead) ? strlen(lead) : 0));
    end(suite, task);
}

static void describe(const im_suite *suite, const im_task *task, json_t *details)
{
    json_object_set(details, "commit", suite->commit);
    if (*task->run->name) {
        im_json_set_text(details, "run", task->run->name);
    }
    if (task->site->kind != IM_SITE_LOCAL) {
        im_json_set_text(details, "on", task->site->name);
    }
}

/* Of a run that was interrupted there, only the user's own Ctrl-C keeps the figures so far. */
static void take(im_suite *suite, im_task *task, json_t *json)
{
    im_error err = {0};
    describe(suite, task, json);
    json_object_set(json, "command", task->run->words);
    bool ok = (im_result_from_json(json, &task->result, &err)
               || im_fail(&err, "its result %s", err.message))
           && (!task->result.interrupted || *suite->interrupted
               || im_fail(&err, "a signal ended it there; run it again"));
    if (!ok) {
        im_result_free(&task->result);
        im_task_fail(suite, task, err.message);
        return;
    }
    im_result_restore(&task->result);
    if (task->path && !task->result.interrupted && !im_json_save(task->path, json, &err)) {
        task->error = im_str_copy(err.message);
    }
    end(suite, task);
}

bool im_task_answer(im_suite *suite, im_task *task, const char *output, const char *errors)
{
    const char *answer = im_script_answer(output);
    char *rest = NULL;
    long code = answer ? strtol(answer, &rest, 10) : 0;
    if (!answer || *rest != '\n') {
        return false;
    }
    char *text = without_far_root(rest + 1);
    json_t *json = json_loads(text, 0, NULL);
    bool stillborn = !*text && code != 0 && (*errors || code > 128) && !*suite->interrupted;
    if (json) {
        take(suite, task, json);
    } else if (stillborn) {
        char *killed = im_str_format("signal %ld ended it; run it again", code - 128);
        task->refused = code == USAGE_CODE;
        im_task_fail(suite, task, *errors ? errors : killed);
        free(killed);
    }
    json_decref(json);
    free(text);
    return task->over;
}

static void stand_in(const im_suite *suite, im_task *task)
{
    const char *message = task->over ? task->error : "the interruption came first";
    im_result *result = &task->result;
    *result = (im_result){.command = json_incref(task->run->words), .details = json_object()};
    describe(suite, task, result->details);
    im_json_set_text(result->details, "error", message);
    im_group *group = im_group_create("");
    *IM_PUSH(result->groups, result->group_count) = group;
    group->level = 0.95;
    group->stopped_by = im_str_copy(task->over ? "failure" : "interrupt");
    im_case_fail(im_group_add_case(group, task->label, "run", NULL),
                 task->over ? IM_STATUS_FAILED : IM_STATUS_SKIPPED, message);
    im_analyse_group(group);
}

/* A gate must not pass on the strength of the runs that did end. */
static void add_missing_checks(const im_suite *suite, im_result *merged)
{
    json_t *checks = json_object_get(json_object_get(merged->details, "gate"), "checks");
    const json_t *sources = json_object_get(merged->details, "sources");
    for (size_t i = 0; checks && i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i);
        if (json_object_get(source, "error")) {
            json_array_append_new(
                checks, json_pack("{sO ss ss ss}", "case", json_object_get(source, "file"), "check",
                                  "status", "outcome", *suite->interrupted ? "undecided" : "failed",
                                  "message", "it gave no result"));
        }
    }
    if (checks) {
        im_gate_record(merged, json_incref(checks));
    }
}

void im_tasks_merge(im_suite *suite, im_result *merged)
{
    json_t *taken = json_object();
    size_t reused = 0;
    for (im_task *task = suite->tasks; task < suite->tasks + suite->task_count; task++) {
        if (!task->result.group_count) {
            im_result_free(&task->result);
            stand_in(suite, task);
        }
        im_result_merge(merged, &task->result, task->label, taken);
        reused += task->reused;
    }
    merged->interrupted |= *suite->interrupted != 0;
    json_object_set(merged->details, "commit", suite->commit);
    json_object_set_new(merged->details, "suite", json_pack("{sI}", "reused", (json_int_t)reused));
    im_gather_gates(merged);
    add_missing_checks(suite, merged);
    json_decref(taken);
}
