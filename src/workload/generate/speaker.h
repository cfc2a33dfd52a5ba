/* One model of a run, and what it said in a throwaway worker before anything was timed: its traits
 * and, given a prompt or a recording, its greedy answer. */
#pragma once

#include "workload/generate/language.h"
#include "workload/generate/script.h"

typedef struct {
    im_language_model language;
    im_decoder_traits traits;
    json_t *prompt; /* ids; NULL unless --prompt was given */
    json_t *opening;
    im_recording audio;
    double audio_seconds;
    bool audio_cut;
    /* For each of its settings {"generated_ids", "generated_text"}; empty with random tokens. */
    json_t *answers;
} im_speaker;

/* Its `language` is open. `settings` are the points of its compared options. */
bool im_speaker_hear(im_speaker *speaker, const im_spec *spec, const json_t *settings,
                     const im_limits *limits, im_error *err);
/* Refuses an episode that its context has no room for. */
bool im_speaker_check_room(const im_speaker *speaker, size_t depth, size_t prompt_tokens,
                           size_t new_tokens, im_error *err);
/* Refuses ids that are beyond its vocabulary. */
bool im_speaker_check_ids(const im_speaker *speaker, const json_t *ids, const char *remedy,
                          im_error *err);
void im_speaker_free(im_speaker *speaker);
