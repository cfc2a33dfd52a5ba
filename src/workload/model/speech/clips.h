/* The audio of a group, read or generated, and what the front end makes of it. */
#pragma once

#include "workload/model/speech/setup.h"

/* Each clip is one set of inputs. */
typedef struct {
    im_input_sets waveforms; /* only the samples that the front end keeps */
    im_input_sets features;  /* under the names of the model's inputs */
    char *source;            /* a phrase for the reports */
    json_t *names;           /* of the files; NULL for noise */
    char *doubt;             /* NULL, or what was wrong with the first doubtful file */
    size_t doubtful_files;
    double seconds;       /* of a clip, on average */
    double heard_seconds; /* the same after cropping */
    double frames;
} im_speech_clips;

bool im_speech_clips_make(const im_feeding *feeding, const im_speech_setup *setup,
                          im_speech_clips *clips, im_error *err);
void im_speech_clips_free(im_speech_clips *clips);
