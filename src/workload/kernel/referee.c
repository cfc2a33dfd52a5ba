#include "workload/kernel/referee.h"

#include "engine/checker/check.h"
#include "engine/checker/draw.h"
#include "host/clock.h"
#include "host/confinement.h"
#include "host/parallel.h"
#include "host/process.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_AT_ONCE = 4 << 20
};

typedef struct {
    pid_t pid;
    uint64_t address;
    uint8_t *into;
    atomic_bool failed;
} reading;

static bool convict(im_attempt *a)
{
    a->blame = IM_BLAME_RULE;
    return false;
}

static bool excuse(im_attempt *a)
{
    a->blame = IM_BLAME_ELSEWHERE;
    return false;
}

static bool ask(im_attempt *a, const char *step, const im_layout *layout, im_error *err)
{
    json_t *reply = NULL;
    bool ok = im_arena_ask(a->worker, step, layout, &reply, err);
    const char *reason = im_json_text(reply, "wrong", NULL);
    const char *lack = im_json_text(reply, "lacking", NULL);
    ok = ok && (!reason || im_fail(err, "%s", reason) || convict(a))
      && (!lack || im_fail(err, "%s", lack) || excuse(a));
    a->program->interpreted |= im_json_flag(reply, "interpreted");
    json_decref(reply);
    return ok;
}

/* Unless they must go to a device, the inputs appear while the worker is stopped, and the first
 * that it can know of them is on the clock. */
static bool set_up(im_attempt *a, im_trial *trial, im_error *err)
{
    im_worker_pause(a->worker);
    memset(trial->outputs, 0, sizeof(im_mailbox));
    return im_program_is_staged(a->program)
             ? (im_trial_draw(trial, err) || excuse(a)) && ask(a, "prepare", a->layout, err)
             : ask(a, "prepare", a->layout, err) && (im_trial_draw(trial, err) || excuse(a));
}

static double queued_ns(pid_t worker)
{
    return im_confinement_queued_ns(worker) + im_confinement_queued_ns(getpid());
}

static bool watch_call(im_attempt *a, im_error *err)
{
    const im_calls one = {.samples = 1, .calls_per_sample = 1};
    pid_t pid = im_worker_pid(a->worker);
    double queued_before_ns = queued_ns(pid);
    int64_t start_ns = im_clock_ns();
    if (!im_worker_call(a->worker, &one, 0, &a->timings, err)) {
        return false;
    }
    im_process_halt(pid);
    int64_t end_ns = im_clock_ns();
    im_worker_pause(a->worker);
    a->reading = (im_clock_reading){(double)a->timings.elapsed_ns[0], (double)(end_ns - start_ns),
                                    queued_ns(pid) - queued_before_ns};
    return (start_ns <= a->timings.clock_ns && a->timings.clock_ns <= end_ns)
        || im_fail(err, "the timer in its process has been tampered with: it disagrees with the "
                        "clock outside")
        || convict(a);
}

static void read_piece(void *context, size_t first, size_t count)
{
    reading *r = context;
    if (!im_confinement_read(r->pid, r->address + first, r->into + first, count)) {
        r->failed = true;
    }
}

/* Takes a Python result out of the stopped worker, which so gets no time to finish it. */
static bool read_results(im_attempt *a, const im_trial *trial, im_error *err)
{
    im_mailbox mailbox;
    memcpy(&mailbox, trial->outputs, sizeof mailbox);
    for (size_t i = a->layout->input_count; i < a->layout->count; i++) {
        const im_operand *operand = &a->layout->operands[i];
        reading r = {im_worker_pid(a->worker), mailbox.results[i], trial->outputs + operand->offset,
                     false};
        if (r.address != mailbox.outputs + operand->offset) {
            im_parallel(trial->threads, operand->bytes, READ_AT_ONCE, read_piece, &r);
        }
        if (r.failed) {
            return im_fail(err, "the memory of its result cannot be read; return a plain tensor")
                || convict(a);
        }
    }
    return true;
}

static bool collect(im_attempt *a, const im_trial *trial, im_error *err)
{
    bool python = a->program->language == IM_LANGUAGE_PYTHON;
    if (im_program_is_staged(a->program) || (python && !a->may_read)) {
        return ask(a, "fetch", NULL, err);
    }
    return !python || read_results(a, trial, err);
}

/* The answers are worked out only now, so that they are nowhere while the kernel runs. */
static bool check(im_attempt *a, const im_trial *trial, im_error *err)
{
    bool unanswered = false;
    return (im_trial_check_guards(trial, err) || convict(a))
        && (a->problem->expect || im_arena_run_reference(a->arena, a->layout, err) || excuse(a))
        && (im_trial_check_values(trial, &unanswered, err) || (unanswered ? excuse(a) : convict(a)))
        && ask(a, "verify", NULL, err);
}

static void find_blame(im_attempt *a, const im_trial *trial, im_error *err)
{
    im_error why = {0};
    if (im_worker_status(a->worker) == IM_STATUS_CRASHED
        && im_trial_explain_fault(trial, a->arena->inputs.size, a->arena->outputs.size, err)) {
        convict(a);
    } else if (im_worker_alive(a->worker) && !ask(a, "remark", NULL, &why)
               && a->blame == IM_BLAME_ELSEWHERE) {
        *err = why;
    }
}

bool im_referee_call(im_attempt *attempt, im_error *err)
{
    im_trial trial = im_arena_trial(attempt->arena, attempt->problem, attempt->layout);
    attempt->blame = IM_BLAME_BREAKDOWN;
    bool ok = set_up(attempt, &trial, err) && watch_call(attempt, err)
           && collect(attempt, &trial, err) && check(attempt, &trial, err);
    if (!ok && attempt->blame == IM_BLAME_BREAKDOWN) {
        find_blame(attempt, &trial, err);
    }
    return ok;
}

void im_referee_record_failure(const im_attempt *attempt, im_case *record, const im_error *err)
{
    attempt->program->unjudged |= attempt->blame == IM_BLAME_ELSEWHERE;
    im_case_fail(record,
                 attempt->blame == IM_BLAME_RULE ? IM_STATUS_WRONG
                                                 : im_worker_status(attempt->worker),
                 err->message);
}
