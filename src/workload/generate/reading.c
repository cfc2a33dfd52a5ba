#include "workload/generate/reading.h"

#include "base/str.h"
#include "format/rows/naming.h"

enum {
    MOST_LOGIT_BYTES = 16 << 20, /* of one model at a time */
    MOST_STEP_TOKENS = 128,
    COMPARED_ROWS = 16, /* on which two tokenizers are found to be the same */
};

typedef struct {
    const im_text_pass *given;
    im_text_reader *readers;
    size_t count;
    im_words words;
    json_t *opening; /* the ids of an empty text */
    size_t vocabulary;
    size_t step; /* tokens that are fed at once */
    size_t row;
    bool scored;
} pass;

static void drop(im_text_reader *reader, const char *why)
{
    if (!reader->marks->failure) {
        reader->marks->failure = im_str_copy(why);
    }
    im_throwaway_end(&reader->worker);
}

static bool reads(const im_text_reader *reader)
{
    return reader->worker.worker != NULL;
}

static void drop_at_row(const pass *p, im_text_reader *reader, im_error *err)
{
    char *name = im_row_name(p->row, p->given->rows->texts[p->row]);
    im_error_prefix(err, "on %s", name);
    drop(reader, err->message);
    free(name);
}

static bool load(const pass *p, im_text_reader *reader, im_error *err)
{
    size_t vocabulary = reader->speaker->traits.vocabulary;
    reader->worker = (im_throwaway){&reader->job, .limits = p->given->limits};
    return (vocabulary == p->vocabulary
            || im_fail(err,
                       "it has %zu tokens and the reference %zu; compare variants of one model",
                       vocabulary, p->vocabulary))
        && im_language_add_stage(&reader->speaker->language, reader->params, p->given->window,
                                 false, &reader->job, err)
        && json_object_set_new(reader->job.stages->spec, "all_logits", json_true()) == 0
        && im_throwaway_load(&reader->worker, err);
}

/* One tokenizer may start a text with a token that the other leaves out. */
static bool end_alike(const json_t *ours, const json_t *theirs)
{
    size_t a = json_array_size(ours);
    size_t b = json_array_size(theirs);
    bool alike = a <= b + 1 && b <= a + 1;
    while (alike && a && b) {
        alike = json_equal(json_array_get(ours, --a), json_array_get(theirs, --b));
    }
    return alike;
}

/* Two implementations of one tokenizer differ on a row now and then, and two tokenizers on all. */
static bool check_tokenizer(pass *p, im_text_reader *reader, im_error *err)
{
    const im_rows *rows = p->given->rows;
    size_t compared = IM_MIN(rows->count, COMPARED_ROWS);
    size_t alike = 0;
    im_words words = {0};
    bool ok = im_words_open(&words, reader->speaker->language.model, p->given->spec,
                            p->given->limits, err);
    for (size_t i = 0; ok && words.found && i < compared; i++) {
        const char *text = rows->texts[i * rows->count / compared];
        json_t *ours = NULL;
        json_t *theirs = NULL;
        ok = im_words_encode(&words, reader->worker.worker, text, &ours, err)
          && im_words_encode(&p->words, p->readers->worker.worker, text, &theirs, err);
        alike += end_alike(ours, theirs);
        json_decref(ours);
        json_decref(theirs);
    }
    ok = ok
      && (!words.found || 2 * alike >= compared
          || im_fail(err, "its tokenizer gives other ids than the reference's; compare variants "
                          "of one model"));
    im_words_close(&words);
    return ok;
}

static bool start(pass *p, im_error *err)
{
    im_text_reader *reference = p->readers;
    if (!load(p, reference, err)
        || !im_words_open(&p->words, reference->speaker->language.model, p->given->spec,
                          p->given->limits, err)) {
        return false;
    }
    if (!p->words.found) {
        return im_fail(err, "it has no tokenizer.json beside it; give --tokenizer NAME|FILE");
    }
    bool ok = im_words_encode(&p->words, reference->worker.worker, "", &p->opening, err);
    for (im_text_reader *r = p->readers + 1; ok && r < p->readers + p->count; r++) {
        if (!load(p, r, err) || !check_tokenizer(p, r, err)) {
            drop(r, err->message);
        }
    }
    return ok && (reads(reference) || im_fail(err, "its worker ended"));
}

static size_t id_at(const json_t *ids, size_t index)
{
    return (size_t)json_integer_value(json_array_get(ids, index));
}

/* A model whose texts start with a special token is lost without it, so in a later window it takes
 * the place of the first token. */
static bool make_steps(const pass *p, const json_t *ids, size_t first, size_t end,
                       im_input_sets *steps, im_error *err)
{
    bool opens = json_equal(json_array_get(ids, 0), json_array_get(p->opening, 0));
    for (size_t at = first; at < end; at += p->step) {
        const im_shape shape = {1, {(int64_t)IM_MIN(p->step, end - at)}};
        im_tensors *set = IM_PUSH(steps->sets, steps->count);
        im_tensor *step = IM_PUSH(set->items, set->count);
        if (!im_tensor_create(step, "ids", IM_INT32, &shape, err)) {
            return false;
        }
        for (size_t i = 0; i < im_shape_count(&shape); i++) {
            ((int32_t *)step->data)[i] = (int32_t)id_at(ids, opens && at + i == first ? 0 : at + i);
        }
    }
    return true;
}

static bool take_step(im_text_reader *reader, const im_input_sets *steps, size_t step,
                      im_tensors *logits, im_error *err)
{
    im_worker *worker = reader->worker.worker;
    const im_calls calls = {.first_set = step, .samples = 1, .calls_per_sample = 1};
    im_job_stage stage = *reader->job.stages;
    im_job job = reader->job;
    stage.inputs = steps;
    job.stages = &stage;
    bool ok = (step || im_worker_bind(worker, &job, err))
           && im_worker_call(worker, &calls, 0, &(im_timings){0}, err)
           && im_worker_outputs(worker, 0, logits, err);
    if (ok) {
        im_worker_pause(worker);
    }
    return ok;
}

/* `next` is where the token that follows the step's first one stands among the ids. The reference
 * comes first, and fills in what is `expected`. */
static void score_step(const pass *p, const im_text_reader *reader, const im_tensor *logits,
                       const json_t *ids, size_t next, im_softmax *expected)
{
    im_scores *scores = &reader->marks->scores;
    for (size_t i = 0; i < logits->bytes / sizeof(float) / p->vocabulary; i++) {
        im_softmax own =
            im_softmax_of((const float *)logits->data + i * p->vocabulary, p->vocabulary);
        if (reader == p->readers) {
            expected[i] = own;
        } else {
            im_scores_add_choice(scores, p->row, &own, &expected[i]);
        }
        if (!reader->marks->finished) {
            im_scores_add_next_token(scores, p->row, &own, id_at(ids, next + i));
        }
    }
}

static void read_step(const pass *p, const im_input_sets *steps, size_t step, const json_t *ids,
                      size_t next)
{
    im_softmax *expected = im_alloc(p->step, sizeof *expected);
    im_tensors references = {0};
    im_error err = {0};
    for (im_text_reader *r = p->readers; reads(p->readers) && r < p->readers + p->count; r++) {
        im_tensors own = {0};
        im_tensors *logits = r == p->readers ? &references : &own;
        if (reads(r) && take_step(r, steps, step, logits, &err)) {
            score_step(p, r, logits->items, ids, next, expected);
        } else if (reads(r)) {
            drop_at_row(p, r, &err);
        }
        im_tensors_free(&own);
    }
    im_tensors_free(&references);
    free(expected);
}

/* Every token but the first is predicted once. The last is never fed. */
static bool read_row(pass *p, im_error *err)
{
    json_t *ids = NULL;
    bool ok = im_words_encode(&p->words, p->readers->worker.worker, p->given->rows->texts[p->row],
                              &ids, err)
           && im_speaker_check_ids(p->readers->speaker, ids,
                                   "give its own tokenizer with --tokenizer", err);
    for (size_t first = 0; ok && first + 1 < json_array_size(ids); first += p->given->window) {
        size_t end = IM_MIN(first + p->given->window, json_array_size(ids) - 1);
        im_input_sets steps = {0};
        ok = make_steps(p, ids, first, end, &steps, err);
        for (size_t step = 0; ok && step < steps.count; step++) {
            read_step(p, &steps, step, ids, first + step * p->step + 1);
        }
        im_input_sets_free(&steps);
        p->scored = true;
    }
    json_decref(ids);
    return ok;
}

static void read_rows(pass *p)
{
    const im_text_pass *given = p->given;
    im_error err = {0};
    for (; reads(p->readers) && p->row < given->rows->count; p->row++) {
        if (given->progress) {
            given->progress->update(given->progress->context, given->group,
                                    (double)p->row / (double)given->rows->count,
                                    "scoring the text");
        }
        if (!read_row(p, &err)) {
            drop_at_row(p, p->readers, &err);
        }
    }
    if (!p->scored) {
        drop(p->readers, "no row has two tokens, so none can be predicted; give longer texts");
    }
}

void im_text_pass_run(const im_text_pass *given, im_text_reader *readers, size_t count)
{
    size_t vocabulary = readers->speaker->traits.vocabulary;
    pass p = {
        given, readers, count, .vocabulary = vocabulary,
        .step = IM_MAX(1, IM_MIN(MOST_STEP_TOKENS, MOST_LOGIT_BYTES / sizeof(float) / vocabulary))};
    im_error err = {0};
    if (start(&p, &err)) {
        read_rows(&p);
    } else {
        drop(readers, err.message);
    }
    for (size_t i = count; i-- > 0;) {
        if (!reads(readers)) {
            drop(&readers[i], "the reference's was not");
        }
        readers[i].marks->finished = true;
        im_throwaway_end(&readers[i].worker);
        im_job_free(&readers[i].job);
    }
    im_words_close(&p.words);
    json_decref(p.opening);
}
