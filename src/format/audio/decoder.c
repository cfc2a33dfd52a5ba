#include "format/audio/decoder.h"

#include "base/str.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What padding and small tags may take up after the audio. */
static const int64_t slack_bytes = 4096;

/* A chunk has a name of four letters and a size that fits, in either byte order. */
static bool is_tag_or_chunk(const uint8_t *start, int64_t left)
{
    uint32_t little = 0;
    uint32_t big = 0;
    bool named = memcmp(start, "RIFF", 4) != 0 && memcmp(start, "FORM", 4) != 0;
    for (size_t i = 0; i < 4; i++) {
        named = named && (isalnum(start[i]) || start[i] == ' ' || start[i] == '_');
        little |= (uint32_t)start[4 + i] << 8 * i;
        big = big << 8 | start[4 + i];
    }
    return memcmp(start, "ID3", 3) == 0 || memcmp(start, "APETAGEX", 8) == 0
        || (named && IM_MIN(little, big) <= left);
}

static bool audio_follows(const im_decoder *d, int64_t at, int64_t slack)
{
    uint8_t next[9] = {0}; /* a chunk may stand after one byte of padding */
    int64_t left = d->file_bytes - at;
    return left > slack && pread(d->descriptor, next, sizeof next, at) > 0
        && !is_tag_or_chunk(next, left) && !is_tag_or_chunk(next + 1, left);
}

/* 0 if the samples are compressed. */
static int sample_bytes(int format)
{
    static const int sizes[] = {
        [SF_FORMAT_PCM_S8] = 1, [SF_FORMAT_PCM_U8] = 1, [SF_FORMAT_ULAW] = 1,
        [SF_FORMAT_ALAW] = 1,   [SF_FORMAT_PCM_16] = 2, [SF_FORMAT_PCM_24] = 3,
        [SF_FORMAT_PCM_32] = 4, [SF_FORMAT_FLOAT] = 4,  [SF_FORMAT_DOUBLE] = 8};
    size_t kind = (size_t)format & SF_FORMAT_SUBMASK;
    return (format & SF_FORMAT_TYPEMASK) != SF_FORMAT_FLAC && kind < IM_COUNT(sizes) ? sizes[kind]
                                                                                     : 0;
}

/* libsndfile closes a descriptor that it fails on. The copy shares the position in the file. */
static void open_sndfile(im_decoder *d)
{
    lseek(d->descriptor, 0, SEEK_SET);
    d->file = sf_open_fd(dup(d->descriptor), SFM_READ, &d->info, SF_TRUE);
}

/* A recorder that wrote to a pipe, or was stopped, leaves a length that is too short. */
static bool read_past_stated_length(im_decoder *d, im_error *err)
{
    sf_count_t start = lseek(d->descriptor, 0, SEEK_CUR);
    int64_t stated_bytes = d->info.frames * d->info.channels * sample_bytes(d->info.format);
    if (!audio_follows(d, start + stated_bytes, stated_bytes ? slack_bytes : 0)) {
        return true;
    }
    bool swapped = sf_command(d->file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    bool big = swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    d->info.format = SF_FORMAT_RAW | (d->info.format & SF_FORMAT_SUBMASK)
                   | (big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    d->doubt = "holds more than its header states, and was read to its end";
    sf_close(d->file);
    open_sndfile(d);
    return (d->file && sf_command(d->file, SFC_SET_RAW_START_OFFSET, &start, sizeof start) == 0
            && sf_seek(d->file, 0, SEEK_SET) == 0)
        || im_fail(err, "its header states a wrong length; save it anew");
}

static bool open_mpeg(im_decoder *d, im_error *err)
{
    d->mpeg = mpg123_new(NULL, NULL);
    d->info.frames = SF_COUNT_MAX;
    lseek(d->descriptor, 0, SEEK_SET);
    return (d->mpeg && mpg123_param(d->mpeg, MPG123_ADD_FLAGS, MPG123_QUIET, 0) == MPG123_OK
            && mpg123_format_none(d->mpeg) == MPG123_OK
            && mpg123_format(d->mpeg, d->info.samplerate, d->info.channels, MPG123_ENC_FLOAT_32)
                   == MPG123_OK
            && mpg123_open_fd(d->mpeg, d->descriptor) == MPG123_OK)
        || im_fail(err, "cannot be read as MP3: %s", mpg123_strerror(d->mpeg));
}

bool im_decoder_open(const char *path, im_decoder *d, im_error *err)
{
    struct stat status;
    *d = (im_decoder){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (d->descriptor < 0 || fstat(d->descriptor, &status) != 0) {
        return im_fail(err, "%s", strerror(errno));
    }
    d->file_bytes = S_ISREG(status.st_mode) ? status.st_size : 0;
    if (S_ISREG(status.st_mode) && status.st_size == 0) {
        return im_fail(err, "the file is empty");
    }
    open_sndfile(d);
    if (!d->file && d->file_bytes) {
        /* Only by its name does libsndfile know a file with no header, or an MP3 file that starts
         * within a frame. */
        d->file = sf_open(path, SFM_READ, &d->info);
        lseek(d->descriptor, 0, SEEK_END);
    }
    if (!d->file) {
        const char *reason = sf_strerror(NULL);
        return im_fail(err, "cannot be read as audio (%.*s); use a WAV, FLAC, Ogg or MP3 file",
                       (int)(strlen(reason) - im_str_ends(reason, ".")), reason);
    }
    if (d->file_bytes && (d->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG) {
        return open_mpeg(d, err);
    }
    return !d->file_bytes || !sample_bytes(d->info.format) || read_past_stated_length(d, err);
}

/* Damage ends the stream, and what is then left unread gives the doubt. */
static size_t read_mpeg(im_decoder *d, float *values, size_t most)
{
    size_t frame_bytes = (size_t)d->info.channels * sizeof *values;
    size_t bytes = 0;
    while (mpg123_read(d->mpeg, values, most * frame_bytes, &bytes) == MPG123_NEW_FORMAT
           && !bytes) {
    }
    return bytes / frame_bytes;
}

bool im_decoder_read(im_decoder *d, float *values, size_t most, size_t *frames, im_error *err)
{
    /* No more than is stated, or libsndfile would read on and discard it. */
    sf_count_t wanted = IM_MIN((sf_count_t)most, d->info.frames - d->frames_read);
    *frames =
        d->mpeg ? read_mpeg(d, values, most) : (size_t)sf_readf_float(d->file, values, wanted);
    d->frames_read += (sf_count_t)*frames;
    if (*frames == 0 && audio_follows(d, lseek(d->descriptor, 0, SEEK_CUR), slack_bytes)) {
        d->doubt = "goes on past the end of its first stream or stated length, and the rest was "
                   "not read";
    }
    return sf_error(d->file) == SF_ERR_NO_ERROR
        || im_fail(err, "it is damaged: %s", sf_strerror(d->file));
}

/* With a handle of its own, since a seek that fails leaves a decoder unusable. */
bool im_decoder_exceeds(const im_decoder *d, const char *path, sf_count_t frames)
{
    if (!d->file_bytes || d->info.frames <= frames || d->info.frames == SF_COUNT_MAX) {
        return false;
    }
    SNDFILE *file = sf_open(path, SFM_READ, &(SF_INFO){0});
    bool exceeds = file && sf_seek(file, frames, SEEK_SET) == frames;
    sf_close(file);
    return exceeds;
}

void im_decoder_close(im_decoder *d)
{
    mpg123_delete(d->mpeg);
    sf_close(d->file);
    if (d->descriptor >= 0) {
        close(d->descriptor);
    }
}
