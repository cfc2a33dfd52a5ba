#include "format/audio/recording.h"

#include "base/file.h"
#include "base/str.h"
#include "format/audio/decoder.h"

#include <math.h>
#include <soxr.h>
#include <string.h>

enum {
    BLOCK_VALUES = 1 << 16,
    LEAST_RATE = 1000,
    MOST_RATE = 768000,
};

/* Some programs store 32-bit integers as floats; anything louder is damage. */
static const float loudest = 2147483648.0F;

typedef struct {
    im_decoder decoder;
    int file_rate;
    soxr_t resampler; /* NULL when the rate is right already */
    int sample_rate;
    float *block;
    size_t capacity; /* of the recording */
} reader;

static bool refuse_length(const reader *in, im_error *err)
{
    return im_fail(err, "it is longer than the limit of %.1f hours at %d Hz; use a part of it",
                   (double)IM_AUDIO_MAX_SAMPLES / in->sample_rate / 3600, in->sample_rate);
}

static bool open_file(const char *path, reader *in, im_error *err)
{
    if (!im_decoder_open(path, &in->decoder, err)) {
        return false;
    }
    in->file_rate = in->decoder.info.samplerate;
    if (in->file_rate < LEAST_RATE || in->file_rate > MOST_RATE) {
        return im_fail(err, "its sample rate is %d Hz, but must be from %d to %d", in->file_rate,
                       LEAST_RATE, MOST_RATE);
    }
    in->block = im_alloc(BLOCK_VALUES, sizeof *in->block);
    return true;
}

static bool check_length(const char *path, const reader *in, im_error *err)
{
    sf_count_t most = (sf_count_t)IM_AUDIO_MAX_SAMPLES * in->file_rate / in->sample_rate;
    return !im_decoder_exceeds(&in->decoder, path, most) || refuse_length(in, err);
}

/* The quality is the default of librosa and of soxr's Python package. */
static bool open_resampler(reader *in, im_error *err)
{
    if (in->file_rate == in->sample_rate) {
        return true;
    }
    soxr_error_t problem = NULL;
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    in->resampler = soxr_create(in->file_rate, in->sample_rate, 1, &problem, NULL, &quality, NULL);
    return !problem || im_fail(err, "cannot be resampled: %s", problem);
}

/* Leaves mono samples in the block; none at the end of the file. */
static bool read_block(reader *in, size_t *count, im_error *err)
{
    size_t channels = (size_t)in->decoder.info.channels;
    if (!im_decoder_read(&in->decoder, in->block, BLOCK_VALUES / channels, count, err)) {
        return false;
    }
    for (size_t i = 0; i < *count; i++) {
        float sum = 0;
        for (size_t channel = 0; channel < channels; channel++) {
            sum += in->block[i * channels + channel];
        }
        in->block[i] = sum / (float)channels;
        if (!(fabsf(in->block[i]) <= loudest)) {
            return im_fail(err, "it holds the sample %g, where audio lies between -1 and 1",
                           in->block[i]);
        }
    }
    return true;
}

/* Makes room for one more block. */
static bool reserve(reader *in, im_recording *recording, im_error *err)
{
    if (!recording->samples || recording->count + BLOCK_VALUES > in->capacity) {
        size_t capacity = recording->count + recording->count / 2 + BLOCK_VALUES;
        float *samples = realloc(recording->samples, capacity * sizeof *samples);
        if (!samples) {
            return im_fail(err, "there is not enough memory for it; use a part of it");
        }
        recording->samples = samples;
        in->capacity = capacity;
    }
    return true;
}

/* An empty block drains the resampler. */
static bool append_resampled(reader *in, size_t count, im_recording *recording, im_error *err)
{
    size_t taken = 0;
    size_t made = 0;
    do {
        size_t used = 0;
        if (!reserve(in, recording, err)) {
            return false;
        }
        soxr_error_t problem =
            soxr_process(in->resampler, count ? in->block + taken : NULL, count - taken, &used,
                         recording->samples + recording->count, BLOCK_VALUES, &made);
        if (problem) {
            return im_fail(err, "cannot be resampled: %s", problem);
        }
        taken += used;
        recording->count += made;
    } while (count ? taken < count : made > 0);
    return true;
}

static bool append(reader *in, size_t count, im_recording *recording, im_error *err)
{
    if (in->resampler) {
        return append_resampled(in, count, recording, err);
    }
    if (!reserve(in, recording, err)) {
        return false;
    }
    memcpy(recording->samples + recording->count, in->block, count * sizeof *in->block);
    recording->count += count;
    return true;
}

static bool read_samples(reader *in, size_t enough, im_recording *recording, im_error *err)
{
    size_t count = 1;
    while (count > 0 && (enough == 0 || recording->count < enough)) {
        if (!read_block(in, &count, err) || !append(in, count, recording, err)) {
            return false;
        }
        if (enough == 0 && recording->count > IM_AUDIO_MAX_SAMPLES) {
            return refuse_length(in, err);
        }
    }
    recording->count = enough ? IM_MIN(recording->count, enough) : recording->count;
    return recording->count > 0
        || im_fail(err, in->decoder.doubt ? "its header states that it is empty; save it anew"
                                          : "it holds no audio");
}

bool im_recording_load(const char *path, int sample_rate, size_t enough, im_recording *recording,
                       im_error *err)
{
    reader in = {.sample_rate = sample_rate};
    *recording = (im_recording){0};
    bool ok = open_file(path, &in, err) && (enough > 0 || check_length(path, &in, err))
           && open_resampler(&in, err) && read_samples(&in, enough, recording, err);

    recording->doubt = in.decoder.doubt;
    im_decoder_close(&in.decoder);
    soxr_delete(in.resampler);
    free(in.block);
    if (!ok) {
        im_recording_free(recording);
    }
    return ok || im_error_context(err, "%s", path);
}

void im_recording_free(im_recording *recording)
{
    free(recording->samples);
    *recording = (im_recording){0};
}

bool im_recording_is_named(const char *name)
{
    static const char *const endings[] = {".wav", ".flac", ".ogg",  ".oga", ".opus",
                                          ".mp3", ".aif",  ".aiff", ".au",  ".caf"};
    for (size_t i = 0; i < IM_COUNT(endings); i++) {
        if (im_str_ends(name, endings[i])) {
            return true;
        }
    }
    return false;
}

bool im_recording_list(const char *path, char ***paths, size_t *count, im_error *err)
{
    char **names = NULL;
    size_t name_count = 0;
    *paths = NULL;
    *count = 0;
    if (!im_file_is_folder(path)) {
        *IM_PUSH(*paths, *count) = im_str_copy(path);
        return true;
    }
    if (!im_file_list(path, &names, &name_count, err)) {
        return false;
    }
    for (size_t i = 0; i < name_count; i++) {
        if (im_recording_is_named(names[i])) {
            *IM_PUSH(*paths, *count) = im_path_join(path, names[i]);
        }
        free(names[i]);
    }
    free(names);
    return *count > 0 || im_fail(err, "%s: the folder holds no WAV, FLAC, Ogg or MP3 file", path);
}
