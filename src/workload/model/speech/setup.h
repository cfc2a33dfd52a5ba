/* What the flags, the metadata and the model itself say about one speech model, reconciled. */
#pragma once

#include "engine/logmel/frontend.h"
#include "engine/logmel/metadata.h"
#include "workload/model/feed.h"

/* The length of an example when nothing gives one. */
#define IM_SPEECH_USUAL_SECONDS 8.0

/* An input that has a value, or a column of them, for each frame. */
typedef struct {
    const im_port *port; /* NULL if the model has no such input */
    size_t frame_axis;
    im_frame_layout layout;
} im_frame_input;

typedef struct {
    bool timed;      /* the front end is a stage of the call */
    bool from_audio; /* the features are made by the front end, timed or not */
    bool is_speech;  /* false when nothing says that the model is one */
    im_metadata metadata;
    char *metadata_path; /* NULL if no file was read */
    const char *variant; /* of --frontend, or NULL */
    json_t *overrides;   /* of --frontend-set */
    im_logmel_config config;

    im_signature checkpoint_signature; /* a checkpoint declares none of its own */
    im_frame_input features;
    im_frame_input mask;
    const char *output; /* the only one to fetch, or NULL */
    size_t frames;      /* of a whole window of audio */
} im_speech_setup;

/* sources.c: reads the flags and the metadata, and leaves is_speech and the config. */
bool im_speech_read_sources(const im_feeding *feeding, im_speech_setup *setup, im_error *err);
/* Whether a flag or the metadata gives the key, as opposed to the variant's default. */
bool im_speech_states(const im_speech_setup *setup, const char *key);
/* The flag or file that gives it, for messages. */
const char *im_speech_origin(const im_speech_setup *setup, const char *key);

/* ports.c: finds the inputs and the output, and fits the config and the frames to them. */
bool im_speech_fit_model(im_feeding *feeding, im_speech_setup *setup, im_error *err);

void im_speech_setup_free(im_speech_setup *setup);
