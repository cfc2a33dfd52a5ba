#include "workload/kernel/grading.h"

#include "base/file.h"
#include "base/str.h"
#include "runtime/python/host.h"
#include "workload/kernel/baselines.h"
#include "workload/kernel/rules.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Returns the index of the baseline that is like this one, which it takes over. */
static size_t add_baseline(im_grading *g, im_program baseline)
{
    for (size_t i = 0; i < g->program_count; i++) {
        const im_program *other = &g->programs[i];
        if (other->role == baseline.role && other->language == baseline.language
            && im_str_equal(other->device, baseline.device)) {
            im_program_free(&baseline);
            return i;
        }
    }
    *IM_PUSH(g->programs, g->program_count) = baseline;
    return g->program_count - 1;
}

static bool open_problem_file(const char *path, const char *device, im_program *program,
                              im_error *err)
{
    return (im_file_exists(path)
            || im_fail(err, "the problem's %s, %s, does not exist; check problem.json",
                       im_role_name(program->role), path))
        && im_program_open(path, im_str_ends(path, ".c") ? "cpu" : device, program, err);
}

static bool find_baseline(im_grading *g, const im_program *submission, im_role role,
                          const char *device, size_t *index, im_error *err)
{
    const char *path = role == IM_ROLE_NAIVE ? g->problem.naive : g->problem.library;
    im_program baseline = {.role = role};
    *index = IM_NO_PROGRAM;
    if (g->problem.expect) {
        baseline = im_baseline_for(submission, role, g->compiles_c);
    } else if (!path) {
        return true;
    } else if (!open_problem_file(
                   path, role == IM_ROLE_NAIVE && im_str_ends(path, ".py") ? "cpu" : device,
                   &baseline, err)) {
        im_program_free(&baseline);
        return false;
    }
    *index = add_baseline(g, baseline);
    return true;
}

/* The file's name, unless that would not tell it from another submission. */
static const char *name_for(const json_t *paths, const char *path)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        if (!im_str_equal(other, path) && im_str_equal(im_path_name(other), im_path_name(path))) {
            return path;
        }
    }
    return im_path_name(path);
}

static bool open_submission(const char *path, const char *device, bool lenient, im_program *program,
                            im_error *err)
{
    program->role = IM_ROLE_SUBMISSION;
    bool ok = im_program_open(path, device, program, err)
           && ((im_file_exists(path) && !im_file_is_folder(path))
               || im_fail(err, "%s does not exist, or is no file; check the path", path));
    if (!ok && lenient) {
        program->error = im_str_copy(err->message);
        program->status = IM_STATUS_FAILED;
        *err = (im_error){0};
    }
    return ok || lenient;
}

static void name_baselines(im_grading *g)
{
    for (size_t i = 0; i < g->program_count; i++) {
        im_program *baseline = &g->programs[i];
        bool alone = true;
        for (size_t j = 0; j < g->program_count; j++) {
            alone &= i == j || g->programs[j].role != baseline->role;
        }
        baseline->name = alone ? im_str_copy(im_role_name(baseline->role))
                               : im_str_format("%s (%s)", im_role_name(baseline->role),
                                               im_language_name(baseline->language));
    }
}

static bool check_interpreter(const im_grading *g, const im_program *program, im_error *err)
{
    json_t *stage = json_pack("{so}", "params", im_program_params(program, &g->tools));
    json_t *command = json_array();
    bool ok = program->language != IM_LANGUAGE_PYTHON || im_python_plan(stage, command, err);
    json_decref(command);
    json_decref(stage);
    return ok;
}

static bool open_reference(im_grading *g, im_error *err)
{
    g->reference.role = IM_ROLE_REFERENCE;
    return !g->problem.reference
        || (open_problem_file(g->problem.reference, "cpu", &g->reference, err)
            && (!im_program_is_staged(&g->reference)
                || im_fail(err, "the reference %s must be in C or Python", g->problem.reference))
            && check_interpreter(g, &g->reference, err));
}

bool im_grading_enrol(im_grading *grading, const json_t *paths, const char *device, bool lenient,
                      im_error *err)
{
    size_t count = json_array_size(paths);
    im_program *submissions = im_alloc(count, sizeof *submissions);
    bool ok = open_reference(grading, err);
    for (size_t i = 0; i < count; i++) {
        grading->compiles_c |= im_str_ends(json_string_value(json_array_get(paths, i)), ".c");
    }
    for (size_t i = 0; ok && i < count; i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        im_program *s = &submissions[i];
        s->name = im_str_copy(name_for(paths, path));
        ok = open_submission(path, device, lenient, s, err)
          && (s->error || check_interpreter(grading, s, err))
          && find_baseline(grading, s, IM_ROLE_NAIVE, device, &s->naive, err)
          && find_baseline(grading, s, IM_ROLE_LIBRARY, device, &s->library, err);
    }
    name_baselines(grading);
    for (size_t i = 0; i < count; i++) {
        *IM_PUSH(grading->programs, grading->program_count) = submissions[i];
    }
    free(submissions);
    return ok;
}

static bool is_needed(const im_grading *g, size_t baseline)
{
    bool needed = false;
    for (const im_program *p = g->programs; p < g->programs + g->program_count; p++) {
        needed |= p->role == IM_ROLE_SUBMISSION && !p->error
               && (p->naive == baseline || p->library == baseline);
    }
    return needed;
}

/* From the last, so that no baseline is built for a submission that has failed already. */
static void build_programs(im_grading *g)
{
    for (size_t i = g->program_count; i-- > 0 && !im_limits_interrupted(&g->limits);) {
        im_program *program = &g->programs[i];
        bool submitted = program->role == IM_ROLE_SUBMISSION;
        if (!submitted && !is_needed(g, i)) {
            program->error = im_str_copy("no submission needs it");
            program->status = IM_STATUS_SKIPPED;
        }
        im_program_build(program, i, &g->tools, submitted ? &g->limits : &g->plan->limits);
    }
    if (g->problem.reference) {
        im_program_build(&g->reference, g->program_count, &g->tools, &g->plan->limits);
    }
}

static bool write_rules(im_grading *g, im_error *err)
{
    g->tools.spec_path = im_path_join(g->tools.scratch.path, "submission_spec.json");
    return im_rules_write(g->tools.spec_path, g->problem.json, g->plan->result, &g->limits, err);
}

bool im_grading_build(im_grading *grading, im_error *err)
{
    if (grading->built) {
        return true;
    }
    grading->limits.interrupted = grading->plan->limits.interrupted;
    grading->built =
        (grading->tools.scratch.path || im_temporary_make(&grading->tools.scratch, err))
        && (grading->tools.spec_path || write_rules(grading, err));
    if (grading->built) {
        build_programs(grading);
    }
    return grading->built
        && (!im_limits_interrupted(&grading->limits) || im_fail(err, "interrupted"));
}

void im_grading_free(void *context)
{
    im_grading *grading = context;
    for (size_t i = 0; i < grading->program_count; i++) {
        im_program_free(&grading->programs[i]);
    }
    im_program_free(&grading->reference);
    im_problem_free(&grading->problem);
    json_decref(grading->bandwidths);
    free(grading->programs);
    im_temporary_remove(&grading->tools.scratch);
    free(grading->tools.spec_path);
    free(grading);
}
