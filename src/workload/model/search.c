#include "workload/model/search.h"

#include "host/clock.h"
#include "inputs/search.h"
#include "workload/model/feeding.h"

/* Trials are counted, so that a search ends the same way everywhere. The clock ends only one whose
 * trials are too slow to wait for. */
static const int64_t PATIENCE_NS = INT64_C(120000000000);

typedef struct {
    im_throwaway trials;
    int64_t deadline_ns;
    bool hopeless; /* a call hung, or the model will not load */
} search;

static bool try_inputs(void *context, const im_tensors *tensors, im_error *err)
{
    search *s = context;
    if (s->hopeless || im_limits_interrupted(s->trials.limits) || im_clock_ns() > s->deadline_ns) {
        err->message[0] = '\0';
        return false;
    }
    bool ok = im_throwaway_call(&s->trials, tensors, NULL, err);
    s->hopeless = !ok && (!s->trials.worker || s->trials.status == IM_STATUS_TIMEOUT);
    return ok;
}

bool im_feeding_search(im_feeding *feeding, const im_job *job, const im_limits *limits, bool failed,
                       im_error *err)
{
    search s = {{job, .limits = limits}, .deadline_ns = im_clock_ns() + PATIENCE_NS};
    bool ok = (!failed && try_inputs(&s, feeding->sets.sets, err))
           || (im_inputs_search(feeding->choice, try_inputs, &s, err)
               && im_feeding_make(feeding, err));
    im_throwaway_end(&s.trials);
    return ok;
}
