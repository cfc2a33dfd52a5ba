#include "workload/model/speech/speech.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "runtime/logmel/logmel.h"
#include "workload/model/speech/clips.h"
#include "workload/model/speech/stand_ins.h"

#include <math.h>

typedef struct {
    im_speech_setup setup;
    im_speech_clips clips;
} speech;

static const im_option_set options = {
    "Speech",
    (const im_option[]){
        {"model", "FILE", IM_OPTION_TEXT,
         .help = "the model; named so, its flat report is printed and saved (see --output)"},
        {"metadata", "FILE", IM_OPTION_TEXT,
         .help = "a model_metadata.json or preprocessor_config.json (default: beside the model)"},
        {"frontend", "NAME", IM_OPTION_TEXT,
         .help = "the log-mel variant: whisper, smart-turn, torchaudio, librosa or kaldi"},
        {"frontend-set", "KEY=VALUE", IM_OPTION_TEXT, .separator = '=',
         .help = "a setting of the front end, such as n_mels=128"},
        {"include-frontend", NULL, IM_OPTION_FLAG, IM_OPTION_PARAM,
         .help = "time from waveform to output, with the front end as a stage"},
        {"audio", "FILE|DIR", IM_OPTION_TEXT,
         .help =
             "WAV, FLAC, Ogg or MP3, for a waveform or for features; a folder's are used in turn"},
        {"audio-seconds", "LIST", IM_OPTION_NUMBER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "how much audio to generate, or to take from each file (default: max_seconds, or all)",
         .least = 1e-6, .most = 1e6},
        {"frames", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "frames of features in one example (default: from max_seconds)", .least = 1},
        {0},
    },
};

/* Scripts that name the model with --model pass a length whether or not it is used. */
static bool has_stray_seconds(const im_spec *spec)
{
    return !im_spec_given(spec, "include_frontend") && !im_spec_given(spec, "audio")
        && json_array_size(json_object_get(spec->values, "audio_seconds"))
               > im_spec_given(spec, "model");
}

static bool check_flags(const im_spec *spec, im_error *err)
{
    bool timed = im_spec_given(spec, "include_frontend");
    const char *flag = timed                   ? "--include-frontend"
                     : has_stray_seconds(spec) ? "--audio-seconds"
                                               : "--audio";
    const json_t *batches = json_object_get(spec->values, "batch_size");
    for (size_t i = 0; timed && i < json_array_size(batches); i++) {
        if (json_integer_value(json_array_get(batches, i)) != 1) {
            return im_fail(err, "--include-frontend times one waveform; leave out --batch-size");
        }
    }
    static const char *const rivals[] = {"inputs", "tokenizer", "images"};
    for (size_t i = 0; i < IM_COUNT(rivals); i++) {
        if ((timed || im_spec_given(spec, "audio") || has_stray_seconds(spec))
            && im_spec_given(spec, rivals[i])) {
            return im_fail(err, "%s and --%s both give the model's inputs; leave one out", flag,
                           rivals[i]);
        }
    }
    return true;
}

static bool complete(im_spec *spec, im_error *err)
{
    json_t *model = json_object_get(spec->values, "model");
    if (model) {
        json_array_insert(spec->targets, 0, model);
    }
    return check_flags(spec, err);
}

static void release(im_feeding *feeding)
{
    speech *s = feeding->state;
    im_speech_setup_free(&s->setup);
    im_speech_clips_free(&s->clips);
    free(s);
    feeding->state = NULL;
    feeding->feed = NULL;
}

static bool supply_features(im_feeding *feeding, speech *s, im_error *err)
{
    const im_port *made[] = {s->setup.features.port, s->setup.mask.port};
    for (size_t i = 0; s->setup.timed && i < IM_COUNT(made); i++) {
        if (made[i]
            && im_request_elements(&feeding->request, feeding->signature,
                                   (size_t)(made[i] - feeding->signature->inputs))) {
            return im_fail(err, "--input and --include-frontend both give \"%s\"; leave one out",
                           made[i]->name);
        }
    }
    if (!im_speech_clips_make(feeding, &s->setup, &s->clips, err)) {
        return false;
    }
    feeding->request.supplied = s->clips.features.sets;
    feeding->request.supplied_count = s->clips.features.count;
    feeding->request.supplied_source = s->clips.source;
    feeding->origin = s->clips.names ? IM_FEED_OWN : IM_FEED_NOISE;
    feeding->method->whole_passes |= s->clips.features.count > 1;
    return true;
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    if (has_stray_seconds(feeding->spec)) {
        return im_fail(err, "--audio-seconds needs audio, and the model takes no waveform; add "
                            "--include-frontend or --audio, or "
                            "size the inputs with --frames or --dim");
    }
    /* A checkpoint that gave no facts did not load, and its cases will say why. */
    if (!feeding->signature && !feeding->model->answer.facts
        && im_spec_given(feeding->spec, "loader")) {
        return true;
    }
    speech *s = feeding->state = im_alloc(1, sizeof *s);
    feeding->feed = &im_speech_feed;
    if (!im_speech_read_sources(feeding, &s->setup, err)) {
        return false;
    }
    if (!s->setup.is_speech) {
        release(feeding);
        return true;
    }
    if (!im_speech_fit_model(feeding, &s->setup, err)) {
        return false;
    }
    if (s->setup.from_audio) {
        return supply_features(feeding, s, err);
    }
    im_speech_request_stand_ins(feeding, &s->setup);
    return true;
}

static bool add_frontend(const speech *s, im_job *job, im_error *err)
{
    const im_speech_setup *setup = &s->setup;
    json_t *extra = im_logmel_stage(&setup->config, &setup->features.layout, &setup->mask.layout);
    bool ok = im_job_add_stage(job, &im_logmel_runtime, "frontend", setup->config.variant, NULL,
                               extra, err);
    job->stages[0].inputs = &s->clips.waveforms;
    json_decref(extra);
    return ok;
}

static bool build(im_feeding *feeding, const json_t *params, im_job *job, im_error *err)
{
    const speech *s = feeding->state;
    const im_speech_setup *setup = &s->setup;
    json_t *extra = setup->output ? json_pack("{s[s]}", "outputs", setup->output) : NULL;
    bool ok = (!setup->timed || add_frontend(s, job, err))
           && im_feeding_add_model(feeding, params, extra, job, err);
    json_decref(extra);
    if (ok && setup->timed) {
        im_job_wire(job, setup->features.port->name, 0, "features");
        if (setup->mask.port) {
            im_job_wire(job, setup->mask.port->name, 0, "mask");
        }
    }
    return ok;
}

static bool is_input(const im_frame_input *input, const char *name)
{
    return input->port && im_str_equal(input->port->name, name);
}

/* "whisper log-mel of 3 s of noise, padded on the left to 8 s" */
static char *describe_features(const speech *s)
{
    const im_logmel_config *config = &s->setup.config;
    const im_speech_clips *clips = &s->clips;
    bool last = config->keep == IM_KEEP_LAST;
    im_buffer text = {0};
    im_buffer_printf(&text, "%s log-mel of ", config->variant);
    if (clips->waveforms.count > 1) {
        im_buffer_puts(&text, clips->source);
    } else if (clips->heard_seconds < clips->seconds) {
        im_buffer_printf(&text, "the %s %.4g s of %s", last ? "last" : "first",
                         clips->heard_seconds, clips->source);
    } else {
        im_buffer_printf(&text, "%.4g s of %s", clips->seconds, clips->source);
    }
    if (config->pad != IM_PAD_NONE
        && clips->heard_seconds + 1.0 / config->sample_rate < config->max_seconds) {
        bool left = config->pad == IM_PAD_LEFT || (config->pad == IM_PAD_AUTO && last);
        im_buffer_printf(&text, " padded on the %s to %.4g s", left ? "left" : "right",
                         config->max_seconds);
    }
    return im_buffer_take(&text);
}

static void describe(im_feeding *feeding)
{
    speech *s = feeding->state;
    for (size_t i = 0; s->setup.from_audio && i < json_array_size(feeding->description); i++) {
        json_t *input = json_array_get(feeding->description, i);
        const char *name = im_json_text(input, "name", "");
        bool ours = im_str_equal(im_json_text(input, "source", ""), s->clips.source);
        if (ours && is_input(&s->setup.features, name)) {
            char *source = describe_features(s);
            im_json_set_text(input, "source", source);
            free(source);
        } else if (ours) {
            im_json_set_text(input, "source", "1 where there is audio");
        }
    }
}

/* Free axes would let a model take features that its own metadata rules out. */
static bool can_borrow(const im_feeding *borrower, const im_feeding *lender)
{
    const im_speech_setup *own = &((const speech *)borrower->state)->setup;
    const im_speech_setup *other = &((const speech *)lender->state)->setup;
    json_t *settings[] = {im_logmel_config_to_json(&own->config),
                          im_logmel_config_to_json(&other->config)};
    bool alike = own->frames == other->frames
              && im_shape_equal(&own->features.layout.shape, &other->features.layout.shape)
              && (!own->from_audio || json_equal(settings[0], settings[1]));
    json_decref(settings[0]);
    json_decref(settings[1]);
    return alike;
}

static void warn(const im_feeding *feeding, const im_speech_setup *setup, im_case *record)
{
    const im_speech_clips *clips = &((const speech *)feeding->state)->clips;
    if (clips->doubt) {
        im_case_warn(record, "audio_length", "%s; save it anew (%zu of %zu files are in doubt)",
                     clips->doubt, clips->doubtful_files, clips->waveforms.count);
    }
    if (setup->from_audio && !setup->variant && !setup->metadata.variant) {
        im_case_warn(record, "frontend_assumed",
                     "%s names no front end, so whisper was used on the %s %g s; if the model was "
                     "trained on another, name it with --frontend",
                     im_speech_origin(setup, "variant"),
                     setup->config.keep == IM_KEEP_LAST ? "last" : "first",
                     setup->config.max_seconds);
    }
    if (setup->from_audio && json_array_size(setup->metadata.ignored)) {
        char *keys = json_dumps(setup->metadata.ignored, 0);
        im_case_warn(record, "frontend_keys_ignored",
                     "the front end does not apply %s of %s; see docs/speech.md for its settings",
                     keys, im_speech_origin(setup, "variant"));
        free(keys);
    }
    if (!setup->from_audio && json_object_get(feeding->point, "audio_seconds")) {
        im_case_warn(record, "audio_unused",
                     "--audio-seconds had no effect, as no audio was used; add --include-frontend, "
                     "or size the features with --frames");
    }
}

static int64_t frames_given(const im_feeding *feeding, const speech *s)
{
    const im_frame_input *features = &s->setup.features;
    if (s->setup.from_audio) {
        return llround(s->clips.frames);
    }
    const im_tensor *tensor =
        feeding->sets.count ? im_tensors_find(feeding->sets.sets, features->port->name) : NULL;
    return tensor ? tensor->shape.dims[features->frame_axis] : (int64_t)s->setup.frames;
}

const im_metric im_real_time_factor = {.key = "real_time_factor",
                                       .heading = "real-time factor",
                                       .unit = &im_unit_number,
                                       .better = IM_LOWER_IS_BETTER,
                                       .form = IM_COST,
                                       .statistic = IM_MEAN,
                                       .alias = "real_time_factor"};

static void conclude(const im_feeding *feeding, im_case *record)
{
    const speech *s = feeding->state;
    const im_speech_setup *setup = &s->setup;
    json_t *facts = im_json_child_object(record->details, "speech");
    im_json_set_text(facts, "metadata", setup->metadata_path);
    im_json_set_int(facts, "frames", frames_given(feeding, s));
    json_object_set_new(facts, "frontend",
                        setup->from_audio ? im_logmel_config_to_json(&setup->config) : json_null());
    im_json_set_number(facts, "audio_seconds", setup->from_audio ? s->clips.seconds : NAN);
    im_json_set_number(facts, "heard_seconds", setup->from_audio ? s->clips.heard_seconds : NAN);
    if (setup->timed) {
        im_figure_derive(record, &im_real_time_factor, s->clips.heard_seconds);
    }
    warn(feeding, setup, record);
}

static char *name_row(const im_feeding *feeding, size_t row)
{
    const speech *s = feeding->state;
    return im_str_copy(json_string_value(json_array_get(s->clips.names, row)));
}

const im_feed im_speech_feed = {
    .options = &options,
    .complete = complete,
    .adopt = adopt,
    .build = build,
    .describe = describe,
    .can_borrow = can_borrow,
    .conclude = conclude,
    .release = release,
    .name_row = name_row,
};
