/* The tokens of one episode, and the sets of inputs that measure/worker/tokens.h takes them in. */
#pragma once

#include "format/audio/recording.h"
#include "measure/plan/job.h"

/* Ids are JSON arrays. All of it is borrowed, and any of it may be NULL. */
typedef struct {
    const json_t *held;    /* in the cache beforehand */
    const json_t *prompt;  /* an encoder's, if there is an opening */
    const json_t *opening; /* with which an encoder-decoder's answer starts */
    const im_recording *audio;
    const json_t *answer; /* each but the last is fed in a step of its own */
} im_script;

/* How many the cache holds at the end. */
size_t im_script_tokens(const im_script *script);
/* Ids of the answer wrap round the vocabulary. Free the sets even if this fails. */
bool im_script_make_sets(const im_script *script, size_t vocabulary, im_input_sets *sets,
                         im_error *err);

/* The same for any count: a shorter list is the start of a longer one. The caller frees it. */
json_t *im_script_draw(uint64_t seed, const char *name, size_t count, size_t vocabulary);
