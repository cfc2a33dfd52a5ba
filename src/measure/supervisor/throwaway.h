/* Work that is done in a worker of its own, so that no timed one carries its traces. */
#pragma once

#include "measure/supervisor/worker.h"

typedef struct {
    json_t *facts;
    im_tensors examples; /* where the facts' "signature" has "examples" set */
    im_status status;    /* what to call a failure */
} im_answer;

/* Asks about one of the job's stages. Free the answer even if this fails. */
bool im_ask(const im_job *job, size_t stage, im_question question, const im_limits *limits,
            im_answer *answer, im_error *err);
void im_answer_free(im_answer *answer);

/* For calls. Start it as {job, limits}. */
typedef struct {
    const im_job *job;
    const im_limits *limits;
    double expected_ns; /* for each request; the timeout comes on top */
    im_worker *worker;  /* once it has loaded, to be asked for outputs */
    bool bound;
    im_status status; /* what to call the last failure */
} im_throwaway;

/* Loads the job, unless a worker that has it is still alive. */
bool im_throwaway_load(im_throwaway *t, im_error *err);
/* Loads if need be, and makes the calls, or with NULL one. `inputs`, unless it is NULL, takes the
 * place of the main stage's own. */
bool im_throwaway_call(im_throwaway *t, const im_tensors *inputs, const im_calls *calls,
                       im_error *err);
void im_throwaway_end(im_throwaway *t);
