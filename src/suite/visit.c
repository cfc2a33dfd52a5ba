#include "suite/visit.h"

#include "base/file.h"
#include "base/str.h"
#include "host/clock.h"
#include "host/shell.h"
#include "host/temporary.h"
#include "suite/files.h"
#include "suite/scripts.h"
#include "suite/slurm.h"
#include "suite/tasks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const int64_t NAP_NS = 25000000;
/* For an interrupted run to send the figures that it has. */
static const int64_t GRACE_NS = 10000000000;

typedef enum {
    ARRIVING,
    PROBING,
    SENDING,
    READY,
    RUNNING,
    QUEUED,
    LEFT,
} stage;

/* The work at one site. No step of it waits for the site. */
typedef struct {
    im_suite *suite;
    const im_site *site;
    stage stage;
    size_t next; /* no task of this site before this one is open */
    im_shell shell;
    im_temporary scratch;
    char *store;
    json_t *program; /* its files, if the site needs them */
    im_slurm slurm;
    int64_t deadline_ns; /* once it is interrupted */
} visit;

static im_task *open_task(visit *v)
{
    while (v->next < v->suite->task_count && v->suite->tasks[v->next].over) {
        v->next += v->suite->site_count;
    }
    return v->next < v->suite->task_count ? &v->suite->tasks[v->next] : NULL;
}

/* Frees the script. */
static bool start(visit *v, const im_site *where, char *script, stage next, im_error *err)
{
    char *command = im_script_shell(where);
    bool ok = im_shell_start(&v->shell, command, script, err);
    v->stage = next;
    free(command);
    free(script);
    return ok;
}

static bool arrive(visit *v, im_error *err)
{
    im_temporary_remove(&v->scratch);
    v->stage = READY;
    return im_temporary_make(&v->scratch, err)
        && (v->site->kind == IM_SITE_LOCAL
            || start(v, v->site, im_script_probe(v->site), PROBING, err));
}

static void note_wanted(const json_t *files, const json_t *stored, json_t *wanted)
{
    const char *path = NULL;
    json_t *hash = NULL;
    json_object_foreach ((json_t *)files, path, hash) {
        if (!json_object_get(stored, json_string_value(hash))) {
            json_object_set_new(wanted, json_string_value(hash), json_true());
        }
    }
}

static bool link_wanted(const visit *v, json_t *wanted, im_error *err)
{
    bool ok = true;
    const char *path = NULL;
    json_t *hash = NULL;
    json_object_foreach (v->suite->hashes, path, hash) {
        if (ok && json_object_del(wanted, json_string_value(hash)) == 0) {
            char *real = realpath(path, NULL);
            char *link = im_path_join(v->scratch.path, json_string_value(hash));
            ok = (real && symlink(real, link) == 0)
              || im_fail(err, "cannot send %s: %s", path, strerror(errno));
            free(link);
            free(real);
        }
    }
    return ok;
}

/* `stored` has the lines that the probe printed as its keys. */
static bool send_missing(visit *v, const json_t *stored, im_error *err)
{
    if (json_object_get(stored, "program") && !v->program) {
        v->program = im_files_of_program(v->suite->hashes, err);
        if (!v->program) {
            return false;
        }
    }
    json_t *wanted = json_object();
    note_wanted(v->program, stored, wanted);
    for (size_t i = v->next; i < v->suite->task_count; i += v->suite->site_count) {
        const im_task *task = &v->suite->tasks[i];
        note_wanted(task->over ? NULL : task->run->files, stored, wanted);
    }
    v->stage = READY;
    bool ok = !json_object_size(wanted)
           || (link_wanted(v, wanted, err)
               && start(v, &(im_site){IM_SITE_LOCAL, NULL},
                        im_script_send(v->site, v->scratch.path), SENDING, err));
    json_decref(wanted);
    return ok;
}

static bool end_probe(visit *v, im_error *err)
{
    im_buffer output = {0};
    bool ok = im_shell_finish(&v->shell, &output, err);
    char *lines = im_str_copy(im_script_answer(im_buffer_text(&output)));
    json_t *stored = json_object();
    char *rest = lines;
    free(v->store);
    v->store = im_str_copy(strsep(&rest, "\n"));
    while (rest) {
        json_object_set_new(stored, strsep(&rest, "\n"), json_true());
    }
    ok = (ok && lines)
           ? send_missing(v, stored, err)
           : im_fail(err, "cannot use %s: %s", v->site->name,
                     *err->message ? err->message : "it ran no shell; try `ssh HOST sh` by hand");
    json_decref(stored);
    free(lines);
    im_buffer_free(&output);
    return ok;
}

static bool begin_work(visit *v, im_task *task, im_error *err)
{
    if (v->site->kind == IM_SITE_SLURM) {
        im_slurm_submit(&v->slurm, v->suite, v->site, v->store, v->program);
        v->stage = QUEUED;
        return true;
    }
    return start(v, v->site, im_script_run(task, v->program, v->scratch.path), RUNNING, err);
}

/* A run that broke off may have taken the host with it, which a new probe finds out once for all
 * the runs that are left. */
static void end_run(visit *v, im_task *task)
{
    im_buffer output = {0};
    im_error said = {0};
    im_shell_finish(&v->shell, &output, &said);
    bool answered = im_task_answer(v->suite, task, im_buffer_text(&output), said.message);
    if (!answered && !*v->suite->interrupted) {
        im_error_write(&said, "it broke off with no result; %s",
                       *said.message ? said.message : "run it again");
        im_task_fail(v->suite, task, said.message);
    }
    v->stage = answered ? READY : ARRIVING;
    im_buffer_free(&output);
}

static bool advance(visit *v, im_task *task, im_error *err)
{
    switch (v->stage) {
    case ARRIVING: return arrive(v, err);
    case PROBING: return end_probe(v, err);
    case SENDING:
        v->stage = READY;
        return im_shell_finish(&v->shell, NULL, err)
            || im_error_context(err, "cannot send the files to %s", v->site->name);
    case READY: return begin_work(v, task, err);
    case RUNNING: end_run(v, task); break;
    case QUEUED: im_slurm_look(&v->slurm, v->suite); break;
    case LEFT: break;
    }
    return true;
}

static void leave(visit *v)
{
    if (v->shell.pid) {
        im_shell_finish(&v->shell, NULL, &(im_error){0});
    }
    im_slurm_close(&v->slurm, v->suite);
    im_temporary_remove(&v->scratch);
    json_decref(v->program);
    free(v->store);
    v->stage = LEFT;
}

static void step(visit *v)
{
    im_task *task = open_task(v);
    bool interrupted = *v->suite->interrupted;
    if (interrupted && v->stage == RUNNING && !v->deadline_ns) {
        im_shell_hang_up(&v->shell);
        v->deadline_ns = im_clock_ns() + GRACE_NS;
    }
    if (!task || (interrupted && (v->stage != RUNNING || im_clock_ns() > v->deadline_ns))) {
        leave(v);
        return;
    }
    im_error err = {0};
    if ((!v->shell.pid || im_shell_has_ended(&v->shell)) && !advance(v, task, &err)) {
        while ((task = open_task(v))) {
            im_task_fail(v->suite, task, err.message);
        }
    }
}

void im_suite_visit(im_suite *suite)
{
    visit *visits = im_alloc(suite->site_count, sizeof *visits);
    for (size_t i = 0; i < suite->site_count; i++) {
        visits[i] = (visit){suite, &suite->sites[i], .next = i};
    }
    for (bool busy = true; busy; im_clock_sleep_until(im_clock_ns() + NAP_NS)) {
        busy = false;
        for (visit *v = visits; v < visits + suite->site_count; v++) {
            if (v->stage != LEFT) {
                step(v);
            }
            busy |= v->stage != LEFT;
        }
    }
    free(visits);
}
