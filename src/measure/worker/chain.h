/* What a worker calls: one or more stages, each a runtime's session, the later fed by the earlier.
 *
 * Besides the keys of runtime.h, a stage may have "wires": [{"input": NAME, "stage": INDEX,
 * "output": NAME or INDEX}]. A wire replaces the stage's own input of that name, or adds one.
 * It may have "carries" or "decoder" too; see carry.h and tokens.h. */
#pragma once

#include "runtime/runtime.h"

typedef struct {
    json_t *spec;
    const im_runtime *runtime;
    void *session;
    const json_t *wires;
    im_tensors *sets;          /* its own inputs */
    im_tensors fed;            /* views of those, and of what the wires bring */
    const im_tensors *outputs; /* of the present call, once a wire has asked for them */
} im_chain_stage;

typedef struct {
    json_t *spec;
    im_chain_stage *stages;
    size_t stage_count;
    size_t set_count;
    im_question question;
    bool readies; /* im_chain_ready has something to do */
} im_chain;

/* Starts and loads each stage, or answers the question, and appends its times and facts to
 * `loaded`. */
bool im_chain_load(im_chain *chain, json_t *stages, json_t *loaded, im_error *err);

/* Takes over `sets`, which holds stage_count arrays of set_count, in place of any it had. */
bool im_chain_bind(im_chain *chain, im_tensors **sets, size_t set_count, im_error *err);

/* What must precede a call, off the clock. */
bool im_chain_ready(im_chain *chain, size_t set, im_error *err);
/* One stage's part of a call. */
bool im_chain_run(im_chain *chain, size_t index, size_t set, im_error *err);
