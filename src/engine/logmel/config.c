#include "engine/logmel/config.h"

#include "base/str.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

typedef enum {
    WHOLE,
    REAL,
    FLAG,
    CHOICE,
} value_kind;

typedef struct {
    const char *key;
    size_t offset;
    value_kind kind;
    double least;
    double most;
    const char *choices[7]; /* in the order of the enumeration */
} setting;

#define FIELD(name) .key = #name, .offset = offsetof(im_logmel_config, name)

static const setting settings[] = {
    {FIELD(sample_rate), WHOLE, .least = 1000, .most = 384000},
    {FIELD(max_seconds), REAL, .least = 0, .most = 86400},
    {FIELD(keep), CHOICE, .choices = {"first", "last"}},
    {FIELD(pad), CHOICE, .choices = {"auto", "left", "right", "none"}},
    {FIELD(input_scale), REAL, .least = 1e-6, .most = 1e6},
    {FIELD(normalize_waveform), CHOICE, .choices = {"none", "before_padding", "after_padding"}},
    {FIELD(n_fft), WHOLE, .least = 4, .most = 32768},
    {FIELD(win_length), WHOLE, .least = 0, .most = 32768},
    {FIELD(hop_length), WHOLE, .least = 1, .most = 32768},
    {FIELD(edges), CHOICE, .choices = {"reflect", "zeros", "none", "whole"}},
    {FIELD(drop_last_frame), .kind = FLAG},
    {FIELD(remove_dc), .kind = FLAG},
    {FIELD(preemphasis), REAL, .least = 0, .most = 1},
    {FIELD(window), CHOICE,
     .choices = {"hann", "hann_symmetric", "hamming", "hamming_symmetric", "povey", "rectangular"}},
    {FIELD(power), WHOLE, .least = 1, .most = 2},
    {FIELD(n_mels), WHOLE, .least = 1, .most = 4096},
    {FIELD(f_min), REAL, .least = 0, .most = 192000},
    {FIELD(f_max), REAL, .least = 0, .most = 192000},
    {FIELD(mel_scale), CHOICE, .choices = {"slaney", "htk", "kaldi"}},
    {FIELD(area_normalize), .kind = FLAG},
    {FIELD(log_offset), REAL, .least = 0, .most = 1e6},
    {FIELD(log_floor), REAL, .least = 0, .most = 1e6},
    {FIELD(log), CHOICE, .choices = {"log10", "db", "ln", "none"}},
    {FIELD(log_range), REAL, .least = 0, .most = 1e6},
    {FIELD(output_mean), REAL, .least = -1e6, .most = 1e6},
    {FIELD(output_std), REAL, .least = 1e-6, .most = 1e6},
};

/* What transformers, librosa and Kaldi call the same things. */
static const struct {
    const char *theirs;
    const char *ours;
} aliases[] = {
    {"sampling_rate", "sample_rate"},
    {"sr", "sample_rate"},
    {"chunk_length", "max_seconds"},
    {"pad_side", "pad"},
    {"padding_side", "pad"},
    {"feature_size", "n_mels"},
    {"num_mel_bins", "n_mels"},
    {"fmin", "f_min"},
    {"fmax", "f_max"},
    {"low_freq", "f_min"},
    {"remove_dc_offset", "remove_dc"},
    {"preemphasis_coefficient", "preemphasis"},
};

#define SPEECH .sample_rate = 16000, .input_scale = 1, .power = 2, .n_mels = 80
#define WHISPER                                                                                    \
    SPEECH, .n_fft = 400, .hop_length = 160, .drop_last_frame = true, .area_normalize = true,      \
        .log_floor = 1e-10, .log_range = 8, .output_mean = -4, .output_std = 4

static const im_logmel_config variants[] = {
    {"whisper", WHISPER},
    {"smart-turn", WHISPER, .max_seconds = 8, .keep = IM_KEEP_LAST,
     .normalize_waveform = IM_NORMALIZE_AFTER_PADDING},
    {"torchaudio", SPEECH, .n_fft = 400, .hop_length = 200, .mel_scale = IM_MEL_HTK,
     .log_floor = 1e-10, .log = IM_LOG_DB, .output_std = 1},
    {"librosa", SPEECH, .n_fft = 2048, .hop_length = 512, .edges = IM_EDGES_ZEROS,
     .area_normalize = true, .log_floor = 1e-10, .log = IM_LOG_DB, .log_range = 80,
     .output_std = 1},
    {"kaldi", SPEECH, .n_fft = 512, .win_length = 400, .hop_length = 160, .edges = IM_EDGES_WHOLE,
     .remove_dc = true, .preemphasis = 0.97, .window = IM_WINDOW_POVEY, .f_min = 20,
     .mel_scale = IM_MEL_KALDI, .log_floor = FLT_EPSILON, .log = IM_LOG_LN, .output_std = 1},
};

/* Letter case is free, and so is the choice between - and _. */
static bool same_word(const char *a, const char *b)
{
    for (; *a && *b; a++, b++) {
        if (strncasecmp(a, b, 1) != 0 && !(strchr("-_", *a) && strchr("-_", *b))) {
            return false;
        }
    }
    return *a == *b;
}

bool im_logmel_variant(const char *name, im_logmel_config *config, im_error *err)
{
    im_buffer names = {0};
    for (size_t i = 0; i < IM_COUNT(variants); i++) {
        if (same_word(name, variants[i].variant)) {
            *config = variants[i];
            im_buffer_free(&names);
            return true;
        }
        im_buffer_separate(&names, ", ");
        im_buffer_puts(&names, variants[i].variant);
    }
    im_error_write(err, "there is no front end \"%s\"; use one of %s", name,
                   im_buffer_text(&names));
    im_buffer_free(&names);
    return false;
}

static const setting *find_setting(const char *key)
{
    for (size_t i = 0; i < IM_COUNT(aliases); i++) {
        key = same_word(key, aliases[i].theirs) ? aliases[i].ours : key;
    }
    for (size_t i = 0; i < IM_COUNT(settings); i++) {
        if (same_word(key, settings[i].key)) {
            return &settings[i];
        }
    }
    return NULL;
}

const char *im_logmel_key(const char *key)
{
    const setting *row = find_setting(key);
    return row ? row->key : NULL;
}

static bool refuse_key(const char *key, im_error *err)
{
    im_nearest nearest = {.typed = key};
    for (size_t i = 0; i < IM_COUNT(settings); i++) {
        im_nearest_offer(&nearest, settings[i].key);
    }
    if (nearest.best) {
        return im_fail(err, "the front end has no setting \"%s\"; did you mean %s?", key,
                       nearest.best);
    }
    return im_fail(err, "the front end has no setting \"%s\"; docs/speech.md lists them", key);
}

static bool refuse_value(const setting *row, const char *key, const json_t *value, im_error *err)
{
    im_buffer wanted = {0};
    for (size_t i = 0; row->choices[i]; i++) {
        im_buffer_separate(&wanted, row->choices[i + 1] ? ", " : " or ");
        im_buffer_puts(&wanted, row->choices[i]);
    }
    if (row->kind == FLAG) {
        im_buffer_puts(&wanted, "true or false");
    } else if (row->kind != CHOICE) {
        im_buffer_printf(&wanted, "a %snumber from %g to %g", row->kind == WHOLE ? "whole " : "",
                         row->least, row->most);
    }
    char *given = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    im_error_write(err, "%s is %.60s, but must be %s", key, given ? given : "absent",
                   im_buffer_text(&wanted));
    free(given);
    im_buffer_free(&wanted);
    return false;
}

/* NaN, which lies in no range, for what is not a number. */
static double read_number(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text) {
        return json_is_number(value) ? json_number_value(value) : NAN;
    }
    char *end = NULL;
    double number = strtod(text, &end);
    return end > text && *end == '\0' ? number : NAN;
}

/* The position of the text among the words, or -1. */
static int read_word(const char *text, const char *const *words)
{
    for (int i = 0; text && words[i]; i++) {
        if (same_word(text, words[i])) {
            return i;
        }
    }
    return -1;
}

static bool store(const setting *row, const json_t *value, void *field)
{
    static const char *const truth[] = {"false", "true", NULL};
    const char *text = json_string_value(value);
    if (row->kind == FLAG) {
        int word = json_is_boolean(value) ? json_is_true(value) : read_word(text, truth);
        *(bool *)field = word == 1;
        return word >= 0;
    }
    if (row->kind == CHOICE) {
        int word = read_word(text, row->choices);
        *(int *)field = IM_MAX(word, 0);
        return word >= 0;
    }
    double number = read_number(value);
    if (!(number >= row->least && number <= row->most)) {
        return false;
    }
    if (row->kind == REAL) {
        *(double *)field = number;
        return true;
    }
    *(int *)field = (int)number;
    return number == floor(number);
}

bool im_logmel_set(im_logmel_config *config, const char *key, const json_t *value, im_error *err)
{
    const setting *row = find_setting(key);
    if (!row) {
        return refuse_key(key, err);
    }
    return store(row, value, (char *)config + row->offset) || refuse_value(row, key, value, err);
}

bool im_logmel_check(const im_logmel_config *config, im_error *err)
{
    if (config->win_length > config->n_fft || config->win_length == 1) {
        return im_fail(err, "win_length is %d, but must be from 2 to n_fft, which is %d",
                       config->win_length, config->n_fft);
    }
    if (config->f_min + 1 > im_logmel_f_max(config)) {
        return im_fail(err, "f_min is %g, but must be below f_max, which is %g", config->f_min,
                       im_logmel_f_max(config));
    }
    double samples = round(config->max_seconds * config->sample_rate);
    if (config->max_seconds > 0 && (samples < 1 || samples > IM_AUDIO_MAX_SAMPLES)) {
        return im_fail(err, "max_seconds is %g, but at a sample_rate of %d must be from %g to %.0f",
                       config->max_seconds, config->sample_rate, 1.0 / config->sample_rate,
                       floor((double)IM_AUDIO_MAX_SAMPLES / config->sample_rate));
    }
    return true;
}

static json_t *field_to_json(const setting *row, const void *field)
{
    switch (row->kind) {
    case WHOLE: return json_integer(*(const int *)field);
    case REAL: return json_real(*(const double *)field);
    case FLAG: return json_boolean(*(const bool *)field);
    default: return json_string(row->choices[*(const int *)field]);
    }
}

json_t *im_logmel_config_to_json(const im_logmel_config *config)
{
    json_t *json = json_object();
    im_json_set_text(json, "variant", config->variant);
    for (const setting *row = settings; row < settings + IM_COUNT(settings); row++) {
        json_object_set_new(json, row->key, field_to_json(row, (const char *)config + row->offset));
    }
    return json;
}

bool im_logmel_config_from_json(const json_t *json, im_logmel_config *config, im_error *err)
{
    if (!im_logmel_variant(im_json_text(json, "variant", "whisper"), config, err)) {
        return false;
    }
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)json, key, value) {
        if (!im_str_equal(key, "variant") && !im_logmel_set(config, key, value, err)) {
            return false;
        }
    }
    return im_logmel_check(config, err);
}
