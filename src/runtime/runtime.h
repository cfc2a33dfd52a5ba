/* A runtime executes tensors. It never reads the clock. */
#pragma once

#include "format/format.h"
#include "runtime/decoder.h"
#include "runtime/suspect.h"
#include "spec/spec.h"

/* A stage, as a runtime receives it, is an object of
 *   "name", "runtime", "target"
 *   "params"   the case's, by option key
 *   "outputs"  the names of the outputs wanted; all of them if absent
 *   "in_place" for each of "outputs", null or the position of the input that it is to be written
 *              into; only for a runtime that `writes_in_place`, and with no input absent
 * and whatever else its workload and its runtime agree on.
 *
 * A session lives as long as its worker, which is killed rather than asked to leave. */
typedef struct {
    const char *name;
    const char *alias; /* what --runtime calls it, if not that */
    const im_option_set *options;
    const im_option_set *host_options; /* shared by the runtimes that live in one kind of worker */
    /* Those whose models it runs, up to a NULL. NULL if only a workload of its own uses it. */
    const im_format *const *formats;

    /* Its ways. Any may be NULL. */
    const char *usual_device; /* where a pipeline puts it if nothing says; else the CPU */
    bool sets_own_threads;    /* --threads means nothing to it */
    bool converts_numbers;    /* it takes floats of any precision, and integers likewise */
    bool writes_in_place;     /* it honours "in_place"; `outputs` need not fill those in */
    bool renames_outputs;     /* it must be given "outputs" to report the names in the file */
    /* Its `bind` compiles, and is timed. `control` then answers {"compiled"} with {"cached"}. */
    bool compiles;
    const char *opt_out;       /* the variable that, at 1, keeps it from reporting its use */
    const char *flush_setting; /* the --set key that, at 1, treats subnormal numbers as zero */
    const char *spin_setting;  /* the one that, at 0, lets its threads sleep between calls */

    /* In the supervisor, which must load no runtime and no user code. Any may be NULL. */

    /* Whether a key of --set is meant for it, so that runtimes that it runs beside are spared. */
    bool (*owns_setting)(const char *key);
    /* Refuses values of its own options that would be wrong for every model. */
    bool (*check_options)(const json_t *params, im_error *err);
    bool (*check_device)(const char *device, im_error *err);
    /* Refuses what else can be seen to be wrong before anything is timed. A runtime that cannot
     * live in the native worker fills the empty array `command` with the one that starts its own.
     */
    bool (*plan)(const json_t *stage, json_t *command, im_error *err);
    /* Whether loading a model would tell of inputs that its format does not. */
    bool (*knows_inputs)(const char *target, const json_t *params);
    /* Whether a throwaway worker should first be asked to `place` the stage. */
    bool (*needs_placing)(const json_t *params);
    /* For --explain: how to set "threads", or a --set key, in one's own code. The caller frees it.
     */
    char *(*spell)(const char *key, const char *value);
    /* Adds the causes of slowness that only it has. `sizes` has the named dimensions that keep one
     * size in every call. */
    void (*add_suspects)(const json_t *params, const json_t *sizes, im_suspects *suspects);
    /* It profiles a stage whose "profile" is the start of a path, and `control` replies with the
     * file's as "trace". This appends {"name", "type", "ns"} for each node, with its own time in a
     * typical call, and returns how many calls were used after those that are skipped. */
    size_t (*read_profile)(im_bytes trace, size_t skipped_calls, json_t *nodes);

    /* In a throwaway worker; see im_question. Any may be NULL. */

    /* One line for `doctor`, on its version and the devices that it can use. There is no target. */
    bool (*survey)(const json_t *stage, im_buffer *line, im_error *err);
    /* Finds where the model's parts would run, which would cost a timed worker time or memory. The
     * timed ones get the facts as the stage's "placement". */
    bool (*place)(const json_t *stage, json_t *facts, im_error *err);
    /* After a load: the example inputs that the model stores. */
    bool (*examples)(void *session, const im_tensors **examples, im_error *err);

    /* In any worker. */

    /* Off the clock, before `start` or `survey`: adds to the stage what they need from elsewhere,
     * such as where its library is. May be NULL. */
    bool (*locate)(json_t *stage, im_error *err);
    /* Brings in the library; timed as the import. The stage outlives the session. */
    bool (*start)(const json_t *stage, void **session, im_error *err);
    /* Timed as the load. */
    bool (*load)(void *session, im_error *err);
    /* Adds keys for the case's record: "runtime" {"name", "version", "device"} and any others.
     * "runtime" also has, where they are known, the "threads" that it reports, the "precision" in
     * which it computes with float32, and how many "nodes" run in each place.
     * Two are not recorded as they are: "warnings" [{"code", "message"}], and "signature" (see
     * im_signature_to_json) for a model whose file the supervisor cannot read. */
    bool (*describe)(void *session, json_t *facts, im_error *err);
    /* Takes a set of inputs without copying them; they outlive the binding. Sets are first bound
     * in rising order. A stage that is fed by another is bound anew within every timed call. */
    bool (*bind)(void *session, size_t set, const im_tensors *inputs, im_error *err);
    /* Precedes each sample, off the clock. May be NULL. */
    bool (*ready)(void *session, size_t set, im_error *err);
    /* The timed call. Returns once the device has finished. */
    bool (*run)(void *session, size_t set, im_error *err);
    /* The same for several threads at once; it keeps no outputs. May be NULL. */
    bool (*run_shared)(void *session, size_t set, im_error *err);
    /* Calls nothing, by the path that `run` takes, so that its cost is on record. May be NULL. */
    bool (*run_empty)(void *session, im_error *err);
    /* Follows each sample at once, off the clock, in a job's last stage. May be NULL. */
    void (*returned)(void *session);
    /* What the last call gave; the session keeps it until the next. Also called within the timed
     * call when it feeds another stage. */
    bool (*outputs)(void *session, const im_tensors **outputs, im_error *err);
    /* The same, where only the first is looked at and the others would cost time. May be NULL. */
    bool (*first_output)(void *session, const im_tensors **outputs, im_error *err);
    /* Keeps the data of one of those that `outputs` has given until that output of a later call is
     * held, so that it can be an input meanwhile. May be NULL; it is then copied. */
    void (*hold)(void *session, size_t output);
    /* Serves a workload's own request, between slices. May be NULL. */
    bool (*control)(void *session, const json_t *request, json_t *reply, im_error *err);
    /* For one that keeps a language model's cache itself. NULL if it only executes tensors. */
    const im_decoder *decoder;
} im_runtime;

/* What a throwaway worker is asked of its one stage, in place of being timed. */
typedef enum {
    IM_ASK_NOTHING,
    IM_ASK_FACTS,  /* what `describe` says after a load, and any `examples` */
    IM_ASK_SURVEY, /* as the fact "survey" */
    IM_ASK_PLACEMENT,
} im_question;
