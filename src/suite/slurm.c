#include "suite/slurm.h"

#include "base/file.h"
#include "base/str.h"
#include "base/textfile.h"
#include "host/clock.h"
#include "suite/scripts.h"
#include "suite/tasks.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Within Slurm's default MaxArraySize. */
    ARRAY_SIZE = 1000
};

static const int64_t SECOND_NS = 1000000000;
/* A network file system may show a job's output this long after its end. */
static const int64_t OUTPUT_DELAY_NS = 30 * SECOND_NS;
static const int64_t MOST_SILENCE_NS = 300 * SECOND_NS;

/* A timing needs the node to itself, and a job that is pre-empted should fail rather than wait.
 * These are directives, since sbatch lets the user's SBATCH_ variables outrank those. */
static const char BATCH[] =
    "#!/bin/sh\n#SBATCH --exclusive\n#SBATCH --no-requeue\n"
    "n=$((%zu + SLURM_ARRAY_TASK_ID))\n"
    "exec sh ./$n.sh >$n.out 2>>${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.err\n";

static bool run_here(const char *script, im_buffer *output, im_error *err)
{
    im_shell shell = {0};
    return im_shell_start(&shell, "sh", script, err) && im_shell_wait(&shell, output, err);
}

/* Frees the name and the text. */
static bool write_script(const im_slurm *slurm, char *name, char *text, im_error *err)
{
    char *path = im_path_join(slurm->spool, name);
    bool ok = im_file_write(path, (im_bytes){(const uint8_t *)text, strlen(text)}, err);
    free(path);
    free(text);
    free(name);
    return ok;
}

/* Adds the array's id to `ids`. */
static bool submit_array(im_slurm *slurm, size_t first, size_t count, im_buffer *ids, im_error *err)
{
    const char *partition = im_site_partition(slurm->jobs[first].task->site);
    im_buffer script = {0};
    im_buffer said = {0};
    im_script_add(&script,
                  "cd @ && sbatch --parsable --job-name=infermeter --open-mode=append "
                  "--output=%A_%a.err --error=%A_%a.err",
                  (const char *[]){slurm->spool});
    im_script_add(&script, partition ? " --partition=@" : "", &partition);
    im_buffer_printf(&script, " --array=0-%zu batch.sh", count - 1);
    bool ok = write_script(slurm, im_str_copy("batch.sh"), im_str_format(BATCH, first), err)
           && run_here(script.data, &said, err);
    long long id = strtoll(im_buffer_text(&said), NULL, 10);
    ok = ok && (id > 0 || im_fail(err, "sbatch gave no job's id; try it by hand"));
    for (size_t i = 0; ok && i < count; i++) {
        snprintf(slurm->jobs[first + i].id, sizeof slurm->jobs->id, "%lld_%zu", id, i);
    }
    if (ok) {
        im_buffer_printf(ids, " %lld", id);
    }
    im_buffer_free(&said);
    im_buffer_free(&script);
    return ok;
}

/* Its work is done by a child of the shell, which outlives us if we are killed. */
static void start_guard(im_slurm *slurm, const char *ids)
{
    im_buffer script = {0};
    im_buffer_printf(&script, "exec 3<&0; { read -r line; scancel%s; ", ids);
    im_script_add(&script, "rm -rf @; } <&3 & wait", (const char *[]){slurm->spool});
    if (im_shell_start(&slurm->guard, "sh", script.data, &(im_error){0})) {
        im_shell_has_ended(&slurm->guard);
    }
    im_buffer_free(&script);
}

void im_slurm_submit(im_slurm *slurm, im_suite *suite, const im_site *site, const char *store,
                     const json_t *program)
{
    im_error err = {0};
    im_buffer ids = {0};
    slurm->spool = im_path_join(store, "jobs.XXXXXX");
    bool made = mkdtemp(slurm->spool) || im_file_cannot_write(store, errno, &err);
    bool ok = made;
    for (im_task *task = suite->tasks; task < suite->tasks + suite->task_count; task++) {
        if (task->site == site && !task->over) {
            ok = ok
              && write_script(slurm, im_str_format("%zu.sh", slurm->count),
                              im_script_run(task, program, ""), &err);
            *IM_PUSH(slurm->jobs, slurm->count) = (im_slurm_job){.task = task};
        }
    }
    for (size_t first = 0; ok && first < slurm->count; first += ARRAY_SIZE) {
        ok = submit_array(slurm, first, IM_MIN(slurm->count - first, ARRAY_SIZE), &ids, &err);
    }
    if (made) {
        start_guard(slurm, im_buffer_text(&ids));
    }
    for (size_t i = 0; i < slurm->count; i++) {
        if (!*slurm->jobs[i].id) {
            im_task_fail(suite, slurm->jobs[i].task, err.message);
        }
    }
    slurm->begun_ns = slurm->last_heard_ns = im_clock_ns();
    im_buffer_free(&ids);
}

/* Frees the name. A file that is not there is empty. */
static char *read_spooled(const im_slurm *slurm, char *name)
{
    char *path = im_path_join(slurm->spool, name);
    im_buffer text = {0};
    im_textfile_read(path, &text, &(im_error){0});
    free(path);
    free(name);
    return im_buffer_take(&text);
}

/* Slurm says why it ended a job in the job's standard error. */
static void collect(im_slurm *slurm, im_suite *suite, size_t index, int64_t now_ns)
{
    im_slurm_job *job = &slurm->jobs[index];
    char *output = read_spooled(slurm, im_str_format("%zu.out", index));
    char *errors = read_spooled(slurm, im_str_format("%s.err", job->id));
    im_error said = {0};
    im_shell_quote_errors(errors, &said);
    job->gone_ns = job->gone_ns ? job->gone_ns : now_ns;
    if (!im_task_answer(suite, job->task, output, said.message)
        && (*errors || now_ns - job->gone_ns > OUTPUT_DELAY_NS)) {
        im_error_write(&said, "job %s ended with no result; %s", job->id,
                       *errors ? said.message
                               : "see `sacct`, and check that the nodes share ~/.cache");
        im_task_fail(suite, job->task, said.message);
    }
    free(errors);
    free(output);
}

/* The ids of the user's jobs that are still to end, as keys; NULL if squeue fails. */
static json_t *list_queue(im_error *err)
{
    im_buffer said = {0};
    /* Some of the user's own SQUEUE_ variables would hide jobs. */
    bool ok = run_here("unset SQUEUE_ACCOUNT SQUEUE_PARTITION SQUEUE_QOS SQUEUE_LICENSES\n"
                       "squeue --all --noheader --array --user=\"$(id -u)\" --name=infermeter "
                       "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED --format=%i",
                       &said, err);
    json_t *queue = ok ? json_object() : NULL;
    for (char *rest = said.data; ok && rest;) {
        json_object_set_new(queue, strsep(&rest, " \n"), json_true());
    }
    im_buffer_free(&said);
    return queue;
}

/* Takes the job's result if it has left one, whatever the queue says. */
static bool salvage(im_slurm *slurm, im_suite *suite, size_t index)
{
    im_task *task = slurm->jobs[index].task;
    if (task->over) {
        return true;
    }
    char *output = read_spooled(slurm, im_str_format("%zu.out", index));
    bool over = im_task_answer(suite, task, output, "");
    free(output);
    return over;
}

void im_slurm_look(im_slurm *slurm, im_suite *suite)
{
    int64_t now_ns = im_clock_ns();
    if (now_ns < slurm->next_look_ns) {
        return;
    }
    /* A controller serves many users, so a long wait asks it less often. */
    slurm->next_look_ns =
        now_ns + IM_MIN(SECOND_NS + (now_ns - slurm->begun_ns) / 20, 30 * SECOND_NS);
    im_error err = {0};
    json_t *queue = list_queue(&err);
    slurm->last_heard_ns = queue ? now_ns : slurm->last_heard_ns;
    for (size_t i = 0; i < slurm->count; i++) {
        im_slurm_job *job = &slurm->jobs[i];
        if (now_ns - slurm->last_heard_ns > MOST_SILENCE_NS && !salvage(slurm, suite, i)) {
            im_task_fail(suite, job->task, err.message);
        } else if (!job->task->over && queue && !json_object_get(queue, job->id)) {
            collect(slurm, suite, i, now_ns);
        }
    }
    json_decref(queue);
}

void im_slurm_close(im_slurm *slurm, im_suite *suite)
{
    for (size_t i = 0; i < slurm->count; i++) {
        salvage(slurm, suite, i);
    }
    if (slurm->guard.pid) {
        im_shell_hang_up(&slurm->guard);
        im_shell_wait(&slurm->guard, NULL, &(im_error){0});
    }
    free(slurm->jobs);
    free(slurm->spool);
    *slurm = (im_slurm){0};
}
