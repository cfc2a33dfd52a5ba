/* The parameters of a log-mel front end: the named variants, and every setting by its key. */
#pragma once

#include "base/json.h"
#include "format/audio/recording.h"

#include <stddef.h>

typedef enum {
    IM_WINDOW_HANN,
    IM_WINDOW_HANN_SYMMETRIC,
    IM_WINDOW_HAMMING,
    IM_WINDOW_HAMMING_SYMMETRIC,
    IM_WINDOW_POVEY,
    IM_WINDOW_RECTANGULAR,
} im_window;

typedef enum {
    IM_EDGES_REFLECT, /* frames are centred on multiples of the hop */
    IM_EDGES_ZEROS,   /* likewise */
    IM_EDGES_NONE,    /* only frames whose n_fft samples all exist */
    IM_EDGES_WHOLE,   /* only frames whose win_length samples all exist */
} im_edges;

typedef enum {
    IM_MEL_SLANEY,
    IM_MEL_HTK,
    IM_MEL_KALDI, /* HTK's scale, with triangles that are straight in mels and not in hertz */
} im_mel_scale;

typedef enum {
    IM_LOG_10,
    IM_LOG_DB,
    IM_LOG_LN,
    IM_LOG_NONE,
} im_log_kind;

typedef enum {
    IM_NORMALIZE_NONE,
    IM_NORMALIZE_BEFORE_PADDING,
    IM_NORMALIZE_AFTER_PADDING,
} im_normalize;

typedef enum {
    IM_KEEP_FIRST,
    IM_KEEP_LAST,
} im_keep;

typedef enum {
    IM_PAD_AUTO, /* on the side that cropping would cut */
    IM_PAD_LEFT,
    IM_PAD_RIGHT,
    IM_PAD_NONE,
} im_pad;

/* In the order in which they apply. Each field has the name of its key. */
typedef struct {
    const char *variant;
    int sample_rate;
    double max_seconds; /* 0 takes all of the audio */
    int keep;           /* im_keep */
    int pad;            /* im_pad */
    double input_scale;
    int normalize_waveform; /* im_normalize */
    int n_fft;
    int win_length; /* 0 is n_fft */
    int hop_length;
    int edges; /* im_edges */
    bool drop_last_frame;
    bool remove_dc;
    double preemphasis;
    int window; /* im_window */
    int power;
    int n_mels;
    double f_min;
    double f_max;  /* 0 is half the sample rate */
    int mel_scale; /* im_mel_scale */
    bool area_normalize;
    double log_offset;
    double log_floor;
    int log;          /* im_log_kind */
    double log_range; /* values further than this below the greatest are raised; 0 raises none */
    double output_mean;
    double output_std;
} im_logmel_config;

/* Sets every field to the variant's default. */
bool im_logmel_variant(const char *name, im_logmel_config *config, im_error *err);

/* The proper name of a key, which may be spelled as another library spells it; NULL if unknown. */
const char *im_logmel_key(const char *key);
/* The value may also be text that spells it, as on a command line. */
bool im_logmel_set(im_logmel_config *config, const char *key, const json_t *value, im_error *err);
/* Whether the settings fit together. */
bool im_logmel_check(const im_logmel_config *config, im_error *err);

/* An object of "variant" and every key. Reading takes any of them, and checks the whole. */
json_t *im_logmel_config_to_json(const im_logmel_config *config);
bool im_logmel_config_from_json(const json_t *json, im_logmel_config *config, im_error *err);

static inline int im_logmel_win_length(const im_logmel_config *config)
{
    return config->win_length ? config->win_length : config->n_fft;
}

static inline double im_logmel_f_max(const im_logmel_config *config)
{
    return config->f_max > 0 ? config->f_max : config->sample_rate / 2.0;
}
