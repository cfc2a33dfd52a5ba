#include "workload/generate/speaker.h"

#include "base/str.h"
#include "engine/logmel/config.h"
#include "workload/generate/words.h"

#include <math.h>
#include <string.h>

enum {
    TEMPLATE_TOKENS = 64
};

typedef struct {
    im_speaker *speaker;
    const im_spec *spec;
    const im_limits *limits;
    const char *prompt; /* NULL unless --prompt was given */
    im_words words;
    size_t most; /* new tokens; 0 if none are to be chosen */
} hearing;

static bool check_source(const im_speaker *speaker, const im_spec *spec, im_error *err)
{
    bool hears = speaker->language.encoding == IM_ENCODES_AUDIO;
    return hears == im_spec_given(spec, "audio")
        || im_fail(err, hears ? "transcribes speech; give it a recording with --audio FILE"
                              : "takes no audio; leave out --audio");
}

/* A transcript needs none, but is then not shown. */
static bool open_tokenizer(hearing *h, im_error *err)
{
    return im_words_open(&h->words, h->speaker->language.model, h->spec, h->limits, err)
        && (h->words.found || !h->prompt
            || im_fail(err, "has no tokenizer.json beside it to encode --prompt with; "
                            "give --tokenizer NAME|FILE"));
}

static bool encode_prompt(hearing *h, im_worker *worker, im_error *err)
{
    json_t **ids = &h->speaker->prompt;
    return im_words_encode(&h->words, worker, h->prompt, ids, err)
        && (json_array_size(*ids) || im_fail(err, "--prompt has no tokens; give some text"));
}

/* One sample more than the model hears shows that there is more. */
static bool load_audio(im_speaker *speaker, const char *path, im_error *err)
{
    im_logmel_config config;
    if (!im_logmel_config_from_json(speaker->language.frontend, &config, err)) {
        return false;
    }
    size_t heard = (size_t)llround(config.max_seconds * config.sample_rate);
    bool ok =
        im_recording_load(path, config.sample_rate, heard ? heard + 1 : 0, &speaker->audio, err);
    speaker->audio_cut = heard && speaker->audio.count > heard;
    speaker->audio.count = speaker->audio_cut ? heard : speaker->audio.count;
    speaker->audio_seconds = (double)speaker->audio.count / config.sample_rate;
    return ok;
}

bool im_speaker_check_room(const im_speaker *speaker, size_t depth, size_t prompt_tokens,
                           size_t new_tokens, im_error *err)
{
    size_t context = speaker->traits.context;
    size_t opening = json_array_size(speaker->opening);
    if (opening && depth) {
        return im_fail(err, "has an encoder, so each answer starts from an empty cache; leave out "
                            "--depth");
    }
    /* The last token is never fed. */
    size_t needed = opening ? IM_MAX(prompt_tokens, opening + new_tokens - 1)
                            : depth + prompt_tokens + new_tokens - 1;
    return !context || needed <= context
        || im_fail(
            err,
            "has a context of %zu tokens, but a prompt of %zu at depth %zu with %zu new ones "
            "needs %zu; shorten the prompt, or lower --depth or --new-tokens",
            context, prompt_tokens, depth, new_tokens, needed);
}

bool im_speaker_check_ids(const im_speaker *speaker, const json_t *ids, const char *remedy,
                          im_error *err)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        json_int_t id = json_integer_value(json_array_get(ids, i));
        if (id < 0 || (size_t)id >= speaker->traits.vocabulary) {
            return im_fail(err, "has %zu tokens, and id %lld is none of them; %s",
                           speaker->traits.vocabulary, (long long)id, remedy);
        }
    }
    return true;
}

static bool read_traits(im_speaker *speaker, const json_t *facts, im_error *err)
{
    const json_t *said = json_object_get(facts, "decoder");
    speaker->traits = (im_decoder_traits){
        (size_t)im_json_int(said, "vocabulary", 0), (size_t)im_json_int(said, "context", 0),
        im_json_flag(said, "rewinds"), (uint64_t)im_json_int(said, "weight_bytes", 0)};
    return (speaker->traits.vocabulary || im_fail(err, "has no vocabulary; give a language model"))
        && im_speaker_check_ids(speaker, speaker->prompt, "give its own tokenizer with --tokenizer",
                                err)
        && im_speaker_check_ids(speaker, speaker->opening, "check its generation_config.json", err);
}

/* A tokenizer may drop the space before its first token, so the prompt is decoded with it. */
static json_t *text_of(const hearing *h, im_worker *worker, json_t *answer)
{
    json_t *ids = h->speaker->language.encoding ? json_array() : json_copy(h->speaker->prompt);
    json_t *before = im_words_decode(&h->words, worker, ids);
    json_array_extend(ids, answer);
    json_t *whole = im_words_decode(&h->words, worker, ids);
    const char *text = json_string_value(whole);
    bool follows = text && before && im_str_starts(text, json_string_value(before));
    json_t *found = im_json_from_text(follows ? text + json_string_length(before) : text);
    json_decref(ids);
    json_decref(before);
    json_decref(whole);
    return found;
}

/* A recording is transcribed to its end, unless a count is given. */
static size_t most_new_tokens(const hearing *h)
{
    const im_speaker *s = h->speaker;
    size_t opening = json_array_size(s->opening);
    return s->audio.count && !im_spec_given(h->spec, "new_tokens") && s->traits.context > opening
             ? s->traits.context - opening
             : h->most;
}

static bool ask(const hearing *h, im_job *job, im_worker *worker, const json_t *facts,
                im_error *err)
{
    im_speaker *s = h->speaker;
    const im_script script = {NULL, s->prompt, s->opening, s->audio.count ? &s->audio : NULL, NULL};
    im_input_sets sets = {0};
    json_t *request = im_language_rules(&s->language);
    json_t *reply = NULL;
    im_json_set_int(request, "most", (int64_t)most_new_tokens(h));
    json_array_extend(json_object_get(request, "ends"), json_object_get(facts, "end_ids"));
    job->stages->inputs = &sets;
    bool ok = im_speaker_check_room(s, 0, json_array_size(s->prompt), most_new_tokens(h), err)
           && im_script_make_sets(&script, s->traits.vocabulary, &sets, err)
           && im_worker_bind(worker, job, err)
           && im_worker_control(worker, 0, request, &reply, err);
    json_t *ids = json_object_get(reply, "ids");
    if (ok) {
        json_array_append_new(s->answers, json_pack("{sO so}", "generated_ids", ids,
                                                    "generated_text", text_of(h, worker, ids)));
    }
    if (ok && s->language.encoding) {
        json_array_clear(s->opening);
        json_array_extend(s->opening, json_object_get(reply, "prompt"));
    }
    job->stages->inputs = NULL;
    im_input_sets_free(&sets);
    json_decref(request);
    json_decref(reply);
    return ok;
}

static bool hear_setting(hearing *h, const json_t *params, im_error *err)
{
    im_speaker *s = h->speaker;
    im_job job = {0};
    im_throwaway t = {&job, .limits = h->limits};
    /* No transcript is longer than the context, to which a capacity is cut. A byte of text makes
     * three tokens at most, and a template adds a few. */
    size_t capacity = s->audio.count ? INT32_MAX
                    : h->prompt      ? 3 * strlen(h->prompt) + TEMPLATE_TOKENS + h->most
                                     : 0;
    bool ok = im_language_add_stage(&s->language, params, capacity, false, &job, err)
           && im_throwaway_load(&t, err);
    const json_t *stages = ok ? json_object_get(im_worker_loaded(t.worker), "stages") : NULL;
    const json_t *facts = json_object_get(json_array_get(stages, 0), "facts");
    ok = ok && (!h->prompt || s->prompt || encode_prompt(h, t.worker, err))
      && read_traits(s, facts, err) && (!h->most || ask(h, &job, t.worker, facts, err));
    im_throwaway_end(&t);
    im_job_free(&job);
    return ok;
}

bool im_speaker_hear(im_speaker *speaker, const im_spec *spec, const json_t *settings,
                     const im_limits *limits, im_error *err)
{
    const char *prompt = im_json_text(spec->values, "prompt", NULL);
    const char *audio = im_json_text(spec->values, "audio", NULL);
    hearing h = {speaker, spec, limits, prompt,
                 .most = prompt || audio ? (size_t)im_json_int(spec->values, "new_tokens", 0) : 0};
    speaker->opening = im_language_opening(&speaker->language);
    speaker->answers = json_array();
    bool ok = check_source(speaker, spec, err) && (!h.most || open_tokenizer(&h, err))
           && (!audio || load_audio(speaker, audio, err));
    for (size_t i = 0; ok && i < (h.most ? json_array_size(settings) : 1); i++) {
        ok = hear_setting(&h, json_object_get(json_array_get(settings, i), "params"), err);
        if (!ok && i > 0 && !im_limits_interrupted(limits)) {
            /* Its case fails with the same message when it is measured, and the others go on. */
            ok = json_array_append_new(speaker->answers, json_object()) == 0;
        }
    }
    im_words_close(&h.words);
    return ok;
}

void im_speaker_free(im_speaker *speaker)
{
    im_language_close(&speaker->language);
    json_decref(speaker->prompt);
    json_decref(speaker->opening);
    json_decref(speaker->answers);
    im_recording_free(&speaker->audio);
    *speaker = (im_speaker){0};
}
