/* The feed of a stream: a recording cut into chunks, and the state that goes from each to the next.
 */
#pragma once

#include "workload/model/speech/sound_port.h"

/* A feeding's state. */
typedef struct {
    im_signature implied; /* for a model that declares none */
    im_sound_port port;
    size_t chunk;   /* new samples in a call */
    size_t overlap; /* earlier ones before them; silence at the start */
    size_t count;   /* the last is filled up with silence */
    im_recording audio;
    json_t *carried; /* input -> output */
    im_tensors first;
    char *source;
} im_chunks;

/* It supplies the first chunk, from which the other inputs and the starting state are made. */
extern const im_feed im_chunks_feed;

/* Appends the later chunks to the feeding's sets, once that has been made. */
bool im_chunks_add_rest(im_feeding *feeding, im_error *err);
double im_chunks_seconds(const im_chunks *chunks);
/* About what a worker needs to hold them. */
double im_chunks_bytes(const im_chunks *chunks);
/* The result's "stream". */
json_t *im_chunks_to_json(const im_chunks *chunks);
