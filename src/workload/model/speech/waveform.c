#include "workload/model/speech/waveform.h"

#include "analysis/figures.h"
#include "base/file.h"
#include "base/str.h"
#include "inputs/survey.h"
#include "workload/model/batches.h"
#include "workload/model/speech/sound_port.h"
#include "workload/model/speech/speech.h"

enum {
    /* The worker holds all that it is given. */
    MOST_TIMED_CLIPS = 32
};

typedef struct {
    im_sound_port port;
    char **paths; /* none for noise */
    size_t count;
    size_t wanted;       /* samples of each clip; 0 takes all */
    size_t made;         /* samples of audio in the calls made so far */
    double call_seconds; /* of audio in a timed call, on average */
    char *doubt;         /* of the first doubtful file */
    im_input_sets timed;
    im_buffer source;
} waveform_feed;

static bool load_clip(const im_feeding *feeding, size_t row, im_recording *clip, im_error *err)
{
    waveform_feed *feed = feeding->state;
    if (!feed->paths) {
        *clip = (im_recording){im_try_alloc(feed->wanted, sizeof(float), err), feed->wanted, NULL};
        im_sound_noise(feeding->request.seed, clip->samples, clip->samples ? clip->count : 0);
        return clip->samples != NULL;
    }
    bool ok = im_recording_load(feed->paths[row], feed->port.rate, feed->wanted, clip, err);
    if (ok && clip->doubt && !feed->doubt) {
        feed->doubt = im_str_format("%s %s", feed->paths[row], clip->doubt);
    }
    return ok;
}

/* Clips are padded with silence to the longest, or to the fixed length. */
static bool make_rows(im_feeding *feeding, const size_t *rows, im_tensors *tensors, im_error *err)
{
    waveform_feed *feed = feeding->state;
    size_t count = feeding->rows.per_call;
    size_t length = im_sound_port_length(&feed->port);
    im_recording *clips = im_alloc(count, sizeof *clips);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = load_clip(feeding, rows[i], &clips[i], err);
        length = IM_MAX(length, clips[i].count);
        ok = ok
          && im_batches_check_room(feeding, (double)count * (double)length * sizeof(float), err);
    }
    ok = ok && im_sound_port_add(&feed->port, length, tensors, err);
    for (size_t i = 0; i < count; i++) {
        if (ok) {
            im_sound_port_fill(&feed->port, clips[i].samples, clips[i].count, i, 0, tensors->items);
            feed->made += clips[i].count;
        }
        im_recording_free(&clips[i]);
    }
    free(clips);
    return ok;
}

static char *name_row(const im_feeding *feeding, size_t row)
{
    return im_str_copy(im_path_name(((const waveform_feed *)feeding->state)->paths[row]));
}

static void name_source(const im_feeding *feeding, waveform_feed *feed)
{
    size_t timed = feed->timed.count * feeding->rows.per_call;
    im_buffer_printf(&feed->source, "%.4g s of ",
                     feed->call_seconds / (double)feeding->rows.per_call);
    if (feed->count > 1) {
        im_buffer_printf(&feed->source, "%zu files on average (%zu timed)", feed->count,
                         IM_MIN(timed, feed->count));
    } else {
        im_buffer_puts(&feed->source, feed->paths ? im_path_name(feed->paths[0]) : "noise");
    }
    im_buffer_printf(&feed->source, " at %d Hz%s", feed->port.rate,
                     feed->port.normalises ? ", normalised" : "");
}

static bool supply(im_feeding *feeding, waveform_feed *feed, im_error *err)
{
    const char *path = im_json_text(feeding->spec->values, "audio", NULL);
    size_t fixed = im_sound_port_length(&feed->port);
    size_t batch = im_sound_port_batch(&feed->port);
    if (!im_sound_samples(im_json_number(feeding->point, "audio_seconds", 0), feed->port.rate,
                          &feed->wanted, err)
        || !im_batches_check_room(feeding, (double)batch * sizeof(im_recording), err)
        || (path && !im_recording_list(path, &feed->paths, &feed->count, err))) {
        return false;
    }
    if (fixed && feed->wanted > fixed) {
        return im_fail(err,
                       "\"%s\" takes %g s at most; lower --audio-seconds, or use `infermeter "
                       "stream`",
                       feed->port.name, (double)fixed / feed->port.rate);
    }
    feed->wanted = feed->wanted ? feed->wanted : fixed;
    feeding->rows = (im_feed_rows){IM_MAX(feed->count, 1), batch, NULL};
    size_t calls = im_batches_to_time(feeding, IM_MAX(MOST_TIMED_CLIPS / batch, 1));
    bool ok = im_batches_supply(feeding, NULL, calls, &feed->timed, err);
    /* Noise is none of the user's rows. */
    feeding->rows.count = feed->count;
    feeding->origin = feed->count ? IM_FEED_OWN : IM_FEED_NOISE;
    feed->call_seconds = (double)feed->made / feed->port.rate / (double)calls;
    name_source(feeding, feed);
    feeding->request.supplied_source = im_buffer_text(&feed->source);
    return ok;
}

/* Those that name a front end ask for features. */
static bool is_asked_for(const im_feeding *feeding)
{
    static const char *const featured[] = {"include_frontend", "frontend", "frontend_set",
                                           "frames"};
    bool asked =
        im_spec_given(feeding->spec, "audio") || im_spec_given(feeding->spec, "audio_seconds");
    for (size_t i = 0; i < IM_COUNT(featured); i++) {
        asked = asked && !im_spec_given(feeding->spec, featured[i]);
    }
    return asked && feeding->signature;
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    if (!is_asked_for(feeding)) {
        return true;
    }
    im_study study = im_survey_alone(feeding->signature, &feeding->model->file);
    bool ok = true;
    if (im_sound_find(&study).found) {
        waveform_feed *feed = feeding->state = im_alloc(1, sizeof *feed);
        feeding->feed = &im_waveform_feed;
        ok = im_sound_port_open(feeding, &study, &feed->port, err) && supply(feeding, feed, err);
    }
    im_study_free(&study);
    return ok;
}

static bool can_borrow(const im_feeding *borrower, const im_feeding *lender)
{
    const waveform_feed *own = borrower->state, *other = lender->state;
    return own->port.rate == other->port.rate && own->port.normalises == other->port.normalises
        && own->call_seconds == other->call_seconds;
}

static void explain(const im_feeding *feeding, im_error *err)
{
    const waveform_feed *feed = feeding->state;
    im_error_prefix(err,
                    "it failed on %s; change --audio-seconds or, if it takes audio in chunks, "
                    "use `infermeter stream`. The runtime said",
                    im_buffer_text(&feed->source));
}

static void conclude(const im_feeding *feeding, im_case *record)
{
    const waveform_feed *feed = feeding->state;
    json_object_set_new(
        record->details, "waveform",
        json_pack("{si sf}", "sample_rate", feed->port.rate, "heard_seconds", feed->call_seconds));
    im_figure_derive(record, &im_real_time_factor, feed->call_seconds);
    if (feed->doubt) {
        im_case_warn(record, "audio_length", "%s; save it anew", feed->doubt);
    }
}

static void release(im_feeding *feeding)
{
    waveform_feed *feed = feeding->state;
    while (feed->count) {
        free(feed->paths[--feed->count]);
    }
    free(feed->paths);
    free(feed->doubt);
    im_input_sets_free(&feed->timed);
    im_buffer_free(&feed->source);
    free(feed);
}

const im_feed im_waveform_feed = {
    .options = &im_rate_options,
    .adopt = adopt,
    .can_borrow = can_borrow,
    .explain = explain,
    .conclude = conclude,
    .release = release,
    .make_rows = make_rows,
    .name_row = name_row,
};
