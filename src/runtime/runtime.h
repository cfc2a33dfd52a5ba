/* A runtime executes tensors. It never reads the clock. */
#pragma once

#include "format/tensor/signature.h"
#include "spec/spec.h"

/* A stage, as a runtime receives it, is an object of
 *   "name", "runtime", "target"
 *   "params"   the case's, by option key
 *   "outputs"  the names of the outputs wanted; all of them if absent
 * and whatever else its workload and its runtime agree on.
 *
 * A session lives as long as its worker, which is killed rather than asked to leave. */
typedef struct {
    const char *name;
    const im_option_set *options;
    const im_option_set *host_options; /* shared by the runtimes that live in one kind of worker */
    /* The --set key that makes it treat subnormal numbers as zero when set to 1, if it has one. */
    const char *flush_setting;

    /* In the supervisor, which must load no runtime and no user code. Any may be NULL. */

    /* Whether `infermeter run` should hand it this target. */
    bool (*accepts)(const char *target);
    /* Refuses what can be seen to be wrong before anything is timed. A runtime that cannot live in
     * the native worker fills the empty array `command` with the one that starts its own. */
    bool (*plan)(const json_t *stage, json_t *command, im_error *err);
    /* Whether a throwaway worker should first load the stage, with "rehearsal" set, to learn what
     * would cost a timed one time or memory. Its facts are then the stage's "rehearsed". */
    bool (*rehearses)(const json_t *stage);
    /* False when loading the stage would tell nothing about its inputs. Otherwise `run` first has a
     * throwaway worker load it, with "probe" set. If the signature that this one describes has
     * "examples" set, its `outputs` are the example inputs that the model stores. */
    bool (*worth_probing)(const json_t *stage);

    /* In the worker. */

    /* Brings in the library; timed as the import. The stage outlives the session. */
    bool (*start)(const json_t *stage, void **session, im_error *err);
    /* For `doctor`, after a start with "survey" set and no target: one line on its version and
     * the devices that it can use. NULL leaves it out of the list. */
    bool (*survey)(void *session, im_buffer *line, im_error *err);
    /* Timed as the load. */
    bool (*load)(void *session, im_error *err);
    /* Adds keys for the case's record: "runtime" {"name", "version", "device"} and any others.
     * Two are not recorded as they are: "warnings" [{"code", "message"}], and "signature" (see
     * im_signature_to_json) for a model whose file the supervisor cannot read. */
    bool (*describe)(void *session, json_t *facts, im_error *err);
    /* Takes a set of inputs without copying them; they outlive the binding. Sets are first bound
     * in rising order. A stage that is fed by another is bound anew within every timed call. */
    bool (*bind)(void *session, size_t set, const im_tensors *inputs, im_error *err);
    /* The timed call. Returns once the device has finished. */
    bool (*run)(void *session, size_t set, im_error *err);
    /* Calls nothing, by the path that `run` takes, so that its cost is on record. May be NULL. */
    bool (*run_empty)(void *session, im_error *err);
    /* Follows each sample at once, off the clock, in a job's last stage. May be NULL. */
    void (*returned)(void *session);
    /* What the last call gave; the session keeps it until the next. Also called within the timed
     * call when it feeds another stage. */
    bool (*outputs)(void *session, const im_tensors **outputs, im_error *err);
    /* Serves a workload's own request, between slices. May be NULL. */
    bool (*control)(void *session, const json_t *request, json_t *reply, im_error *err);
} im_runtime;

/* NULL past the last. */
const im_runtime *im_runtime_at(size_t index);
const im_runtime *im_runtime_named(const char *name);
/* The first that accepts the target. */
const im_runtime *im_runtime_for(const char *target);

/* --threads, --device and --set, which every runtime that runs models honours. */
extern const im_option_set im_runtime_options;
/* Adds those, and the options of each runtime that accepts targets. */
void im_runtime_add_options(im_options *options);

static inline void im_runtime_add_own_options(im_options *options, const im_runtime *runtime)
{
    im_options_add(options, runtime->host_options);
    im_options_add(options, runtime->options);
}
