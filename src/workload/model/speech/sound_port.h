/* The input of a model that takes a waveform: its rate, and how samples are laid into it. */
#pragma once

#include "format/audio/recording.h"
#include "inputs/sound.h"
#include "workload/model/feed.h"

/* --sample-rate */
extern const im_option_set im_rate_options;

typedef struct {
    im_sound sound;
    const char *name;
    im_dtype dtype;
    im_shape shape;  /* of the batch, with -1 samples if their number is free */
    int rate;        /* in hertz */
    bool normalises; /* each example gets zero mean and unit variance */
} im_sound_port;

/* From --sample-rate, else from the model's files, else `own`. `normalises` may be NULL. */
bool im_sound_rate(const im_feeding *feeding, int64_t own, int *rate, bool *normalises,
                   im_error *err);
/* For a model in whose study a sound was found. Asks that an input for the rate be given it. */
bool im_sound_port_open(im_feeding *feeding, const im_study *study, im_sound_port *port,
                        im_error *err);

size_t im_sound_port_batch(const im_sound_port *port);
/* 0 if it is free. */
size_t im_sound_port_length(const im_sound_port *port);
/* Appends silence of so many samples to the set. */
bool im_sound_port_add(const im_sound_port *port, size_t length, im_tensors *set, im_error *err);
/* Writes the samples, which must fit, into one row of that from place `first` on. */
void im_sound_port_fill(const im_sound_port *port, const float *samples, size_t count, size_t row,
                        size_t first, im_tensor *tensor);

/* So many samples at the rate, at least one; 0 for no seconds. */
bool im_sound_samples(double seconds, int rate, size_t *samples, im_error *err);
/* Normal noise, as loud as speech. */
void im_sound_noise(uint64_t seed, float *samples, size_t count);
