#include "cli/suite.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "cli/conclusion.h"
#include "cli/measuring.h"
#include "report/report.h"
#include "suite/parse.h"
#include "suite/tasks.h"
#include "suite/visit.h"
#include "suite/words.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const im_option_set suite_options = {
    "Suites",
    (const im_option[]){
        {"results", "DIR", IM_OPTION_TEXT,
         .help = "where each run's result is saved, and found again (default: the suite's file, "
                 "with .results for .json)"},
        {"fresh", NULL, IM_OPTION_FLAG, .help = "measure every run, even if its result is saved"},
        {0},
    },
};

/* Those that every run gets. */
static im_options passed_on(void)
{
    return im_run_options(&(im_workload){0});
}

void im_suite_add_options(im_options *options)
{
    const im_options common = passed_on();
    im_options_add(options, &suite_options);
    im_options_add(options, &im_site_options);
    for (size_t i = 0; i < common.count; i++) {
        im_options_add(options, common.sets[i]);
    }
    im_reports_add_options("suite", options);
}

static void tell(const im_suite *suite, const im_task *task)
{
    im_buffer line = {0};
    bool lost = !task->result.group_count;
    im_buffer_printf(&line, "[%zu/%zu] ", suite->over_count, suite->task_count);
    im_str_add_printable(&line, task->label);
    im_buffer_puts(&line, lost                                            ? ": no result"
                          : task->result.interrupted                      ? ": interrupted"
                          : im_exit_of_cases(&task->result) != IM_EXIT_OK ? ": a case failed"
                                                                          : ": done");
    if (!lost && task->error) {
        im_buffer_puts(&line, ", but ");
        im_str_add_printable(&line, task->error);
    }
    if (suite->task_count > 1 || suite->folder) {
        fprintf(stderr, "%s\n", line.data);
    }
    im_buffer_free(&line);
}

static void carry_out(im_suite *suite)
{
    suite->tell = tell;
    suite->interrupted = im_catch_interruptions();
    im_tasks_make(suite);
    im_suite_visit(suite);
}

/* Its reports are those that serve every command. */
static im_spec as_suite(const im_spec *spec)
{
    im_spec view = *spec;
    view.command = "suite";
    return view;
}

static im_gate_outcome outcome_of(const im_result *result)
{
    const json_t *gate = json_object_get(result->details, "gate");
    return gate ? im_gate_outcome_of(json_object_get(gate, "checks")) : IM_GATE_PASSED;
}

static im_exit conclude(im_suite *suite, const im_spec *spec, im_error *err)
{
    const im_spec view = as_suite(spec);
    im_result merged = {0};
    im_tasks_merge(suite, &merged);
    merged.command = json_incref(spec->words);
    json_object_update(im_json_child_object(merged.details, "tags"),
                       json_object_get(spec->values, "tag"));
    im_exit code = im_measuring_report(&(im_workload){0}, &view, &merged, outcome_of(&merged), err);
    im_result_free(&merged);
    return code;
}

/* Its real path, which the caller frees; or NULL. */
static char *make_results_folder(const im_spec *spec, const char *file, im_error *err)
{
    int stem = (int)(strlen(file) - (im_str_ends(file, ".json") ? strlen(".json") : 0));
    char *usual = im_str_format("%.*s.results", stem, file);
    const char *folder = im_json_text(spec->values, "results", usual);
    char *probe = im_path_join(folder, "result.json");
    bool ok = im_file_make_folders(folder, err) && im_file_check_writable(probe, err);
    char *real = ok ? realpath(folder, NULL) : NULL;
    free(probe);
    free(usual);
    return real;
}

/* The runs' paths start at the file's folder, and the reports' at the user's. */
static bool run_beside(const char *file, const json_t *json, const im_spec *spec, im_suite *suite,
                       im_error *err)
{
    const im_options common = passed_on();
    json_t *overrides = json_array();
    im_words_add_options(overrides, spec, &common);
    char *folder = im_path_folder(file);
    int former = open(".", O_RDONLY | O_CLOEXEC);
    bool ok = ((former >= 0 && chdir(folder) == 0)
               || im_fail(err, "cannot go from here to %s: %s", folder, strerror(errno)))
           && (im_suite_parse(json, overrides, suite, err) || im_error_context(err, "%s", file));
    if (ok) {
        carry_out(suite);
    }
    if (former >= 0) {
        ok = (fchdir(former) == 0 || im_fail(err, "the working folder has gone")) && ok;
        close(former);
    }
    free(folder);
    json_decref(overrides);
    return ok;
}

im_exit im_suite_command(const im_spec *spec, im_error *err)
{
    const char *file = json_string_value(json_array_get(spec->targets, 0));
    im_suite suite = {.fresh = im_json_flag(spec->values, "fresh")};
    json_t *json = NULL;
    im_reserve_standard_streams();
    bool ok = (json_array_size(spec->targets) == 1
               || im_fail(err, "suite takes one file; try `infermeter suite suite.json`"))
           && im_sites_from_spec(spec, &suite.sites, &suite.site_count, err)
           && im_jsonfile_load_finite(file, &json, err)
           && im_reports_check(spec, &(im_result){0}, err);
    char *folder = ok ? make_results_folder(spec, file, err) : NULL;
    suite.folder = folder;
    im_exit code = IM_EXIT_USAGE;
    if (folder && run_beside(file, json, spec, &suite, err)) {
        code = conclude(&suite, spec, err);
    } else if (folder) {
        rmdir(folder);
    }
    im_suite_free(&suite);
    json_decref(json);
    free(folder);
    return code;
}

/* A flat report holds the run of one machine. */
static bool check_reports(const im_suite *suite, const im_spec *spec, const im_options *run,
                          im_error *err)
{
    im_options general = {0};
    im_suite_add_options(&general);
    for (size_t i = 0; suite->site_count > 1 && i < json_array_size(spec->typed); i++) {
        const char *name = json_string_value(json_array_get(json_array_get(spec->typed, i), 0));
        if (!im_words_find_option(run, name) && !im_words_find_option(&general, name)) {
            return im_fail(err, "--%s holds one machine's run; name one, or use --export-json",
                           name);
        }
    }
    const im_spec view = as_suite(spec);
    return im_reports_check(&view, &(im_result){0}, err);
}

/* The reports are written here, so the other machine gets the words without theirs. The spec's own
 * targets may hold defaults, so they are read again. */
static bool add_lone_run(im_suite *suite, const im_workload *workload, const im_options *options,
                         const im_spec *spec, im_error *err)
{
    const im_options run = im_run_options(workload);
    const char **list = im_words_list(spec->words);
    json_t *words = json_pack("[s]", spec->command);
    im_spec typed = {0};
    bool ok =
        im_spec_parse(spec->command, options, list, json_array_size(spec->words), &typed, err);
    im_words_add_options(words, spec, &run);
    im_words_add_targets(words, typed.targets);
    ok = ok && check_reports(suite, spec, &run, err)
      && im_suite_add_run(suite, "", workload, words, NULL, err);
    im_spec_free(&typed);
    json_decref(words);
    free(list);
    return ok;
}

/* At one site, a run ends just as it would here. */
static im_exit conclude_lone_run(im_suite *suite, const im_workload *workload, const im_spec *spec,
                                 im_error *err)
{
    const im_task *first = suite->tasks;
    bool refused = true;
    for (size_t i = 0; i < suite->task_count; i++) {
        refused &= suite->tasks[i].refused;
    }
    if (refused) {
        im_error_write(err, "%s: %s", first->site->name, first->error);
        return IM_EXIT_USAGE;
    }
    if (suite->task_count > 1 || !first->result.group_count) {
        return conclude(suite, spec, err);
    }
    const im_spec view = as_suite(spec);
    bool fits = im_reports_check(spec, &first->result, err);
    im_exit code = im_measuring_report(workload, fits ? spec : &view, &first->result,
                                       outcome_of(&first->result), err);
    return fits ? code : IM_EXIT_USAGE;
}

im_exit im_remote_command(const im_workload *workload, const im_options *options,
                          const im_spec *spec, im_error *err)
{
    im_suite suite = {0};
    im_exit code = IM_EXIT_USAGE;
    im_reserve_standard_streams();
    if (im_sites_from_spec(spec, &suite.sites, &suite.site_count, err)
        && add_lone_run(&suite, workload, options, spec, err)) {
        carry_out(&suite);
        code = conclude_lone_run(&suite, workload, spec, err);
    }
    im_suite_free(&suite);
    return code;
}
