#include "workload/generate/scoring.h"

#include "analysis/figures.h"
#include "base/str.h"
#include "format/rows/naming.h"
#include "host/capacity.h"

enum {
    MOST_WORKERS = 16
};

const im_option_set im_scoring_options = {
    "Quality",
    (const im_option[]){
        {"text", "FILE", IM_OPTION_TEXT,
         .help = "rows for each model to predict, untimed: lines, JSON Lines, CSV or TSV"},
        {"text-field", "NAME", IM_OPTION_TEXT, .help = "the key or column that holds the text"},
        {"max-length", "N", IM_OPTION_INTEGER,
         .help = "read a longer row in windows of so many tokens", .fallback = "512", .least = 1,
         .most = 1 << 20},
        {0},
    },
};

static bool check_without_text(const im_spec *spec, const im_gate *gate, im_error *err)
{
    for (size_t i = 0; i < gate->demand_count; i++) {
        const im_metric *metric = gate->demands[i].metric;
        bool of_speech = metric == &im_quality_metrics[IM_WORD_ERROR_RATE];
        if (im_is_quality_metric(metric) && !(of_speech && im_spec_given(spec, "audio"))) {
            return im_fail(err, "%s is measured on your own data; give %s FILE", metric->key,
                           of_speech ? "--audio" : "--text");
        }
    }
    return !(im_spec_given(spec, "text_field") || im_spec_given(spec, "max_length"))
        || im_fail(err, "--text-field and --max-length say how to read --text; give --text FILE");
}

static bool check_speaker(im_scoring *scoring, const im_speaker *speaker, im_error *err)
{
    size_t context = speaker->traits.context;
    if (speaker->language.encoding) {
        return im_fail(err, "has an encoder, so it does not continue a text; leave out --text");
    }
    if (context && scoring->window > context && im_spec_given(scoring->spec, "max_length")) {
        return im_fail(err, "has a context of %zu tokens; lower --max-length", context);
    }
    scoring->window = context ? IM_MIN(scoring->window, context) : scoring->window;
    return true;
}

static bool check_tokenizer(const im_spec *spec, const im_model *model, const im_limits *limits,
                            im_error *err)
{
    im_words words = {0};
    bool ok = im_words_open(&words, model, spec, limits, err)
           && (words.found
               || im_fail(err,
                          "%s has no tokenizer.json beside it to encode --text with; give "
                          "--tokenizer NAME|FILE",
                          model->name));
    im_words_close(&words);
    return ok;
}

bool im_scoring_open(im_scoring *scoring, const im_spec *spec, const im_plan *plan,
                     const im_speaker *speakers, size_t count, im_error *err)
{
    const char *path = im_json_text(spec->values, "text", NULL);
    *scoring = (im_scoring){spec, .window = (size_t)im_json_int(spec->values, "max_length", 0)};
    if (!path) {
        return check_without_text(spec, &plan->method.gate, err);
    }
    for (size_t i = 0; i < count; i++) {
        if (!check_speaker(scoring, &speakers[i], err)) {
            return im_error_context(err, "%s", speakers[i].language.model->name);
        }
    }
    return im_rows_load(path, im_json_text(spec->values, "text_field", NULL), &scoring->rows, err)
        && (!scoring->rows.seconds
            || im_fail(
                err,
                "a language model continues one text, and no pair; give --text-field one name"))
        && check_tokenizer(spec, speakers->language.model, &plan->limits, err);
}

static void forget_marks(im_scoring *scoring)
{
    while (scoring->mark_count) {
        im_marks *marks = &scoring->marks[--scoring->mark_count];
        im_scores_free(&marks->scores);
        free(marks->failure);
    }
    free(scoring->marks);
    scoring->marks = NULL;
}

/* The reference reads with as many others as there is memory for. Returns where the next start. */
static size_t read_wave(const im_scoring *scoring, const im_text_pass *pass,
                        const im_speaker *const *speakers, size_t next)
{
    const im_case *cases = pass->group->cases;
    const size_t first = scoring->reference;
    im_text_reader readers[MOST_WORKERS] = {
        {speakers[first], cases[first].params, .marks = &scoring->marks[first]}};
    double room = (double)im_capacity_free_bytes("") / 1.5 - cases[first].peak_bytes;
    size_t count = 1;
    for (; next < scoring->mark_count && count < MOST_WORKERS
           && (count < 2 || !(cases[next].peak_bytes > room));
         next++) {
        if (cases[next].status == IM_STATUS_OK && !scoring->marks[next].finished) {
            readers[count++] = (im_text_reader){speakers[next], cases[next].params,
                                                .marks = &scoring->marks[next]};
            room -= cases[next].peak_bytes;
        }
    }
    if (count > 1 || !readers->marks->finished) {
        im_text_pass_run(pass, readers, count);
    }
    return next;
}

static char *name_row(const void *rows, size_t row)
{
    return im_row_name(row, ((const im_rows *)rows)->texts[row]);
}

static void record_marks(const im_scoring *scoring, im_group *group)
{
    const im_marks *reference = &scoring->marks[scoring->reference];
    const im_scored scored = {.kind = "language",
                              .data = im_json_text(scoring->spec->values, "text", NULL),
                              .name_row = name_row,
                              .context = &scoring->rows};
    for (size_t i = 0; i < scoring->mark_count; i++) {
        const im_marks *marks = &scoring->marks[i];
        if (group->cases[i].status != IM_STATUS_OK) {
            continue;
        }
        if (scoring->rows.guess) {
            im_case_warn(&group->cases[i], "text_encoding", "%s %s; save it as UTF-8", scored.data,
                         scoring->rows.guess);
        }
        if (marks->failure || reference->failure) {
            im_quality_withhold(&group->cases[i],
                                marks->failure ? marks->failure : "the reference's was not");
        } else {
            im_scores_record(&marks->scores, &reference->scores, &scored, &group->cases[i]);
        }
    }
}

static void score_text(im_scoring *scoring, const im_text_pass *pass, im_group *group,
                       const im_speaker *const *speakers, size_t count)
{
    size_t reference = (size_t)(im_group_reference(group) - group->cases);
    if (!scoring->marks || reference != scoring->reference) {
        forget_marks(scoring);
        scoring->marks = im_alloc(count, sizeof *scoring->marks);
        scoring->mark_count = count;
        scoring->reference = reference;
    }
    size_t next = reference + 1;
    do {
        next = read_wave(scoring, pass, speakers, next);
    } while (next < count && !scoring->marks[reference].failure);
    if (!im_limits_interrupted(pass->limits)) {
        record_marks(scoring, group);
    }
}

static char *name_recording(const void *path, size_t row)
{
    (void)row;
    return im_str_copy(path);
}

static void score_transcript(im_case *record, const im_case *reference, const im_scored *scored)
{
    const char *own = im_json_text(record->details, "generated_text", NULL);
    const char *theirs = im_json_text(reference->details, "generated_text", NULL);
    im_scores scores = {0};
    if (!own || !theirs) {
        im_quality_withhold(record,
                            "a transcript could not be decoded; give --tokenizer NAME|FILE");
    } else if (!im_word_errors_of(theirs, "").words) {
        im_quality_withhold(record, "the reference heard no words; give a recording of speech");
    } else if (record == reference) {
        im_scores_record(&scores, &scores, scored, record);
    } else {
        im_scores_add_transcript(&scores, 0, own, theirs);
        im_scores_record(&scores, &(im_scores){0}, scored, record);
    }
    im_scores_free(&scores);
}

static void score_transcripts(const char *path, im_group *group)
{
    const im_scored scored = {
        .kind = "transcripts", .data = path, .name_row = name_recording, .context = path};
    for (im_case *record = group->cases; record < group->cases + group->case_count; record++) {
        if (record->status == IM_STATUS_OK) {
            score_transcript(record, im_group_reference(group), &scored);
        }
    }
}

void im_scoring_examine(im_scoring *scoring, im_group *group, const im_speaker *const *speakers,
                        size_t count, const im_limits *limits, const im_progress *progress)
{
    const char *recording = im_json_text(scoring->spec->values, "audio", NULL);
    const im_text_pass pass = {scoring->spec,   limits, &scoring->rows,
                               scoring->window, group,  progress};
    if (!im_group_reference(group) || im_limits_interrupted(limits)) {
        return;
    }
    if (scoring->rows.count) {
        score_text(scoring, &pass, group, speakers, count);
    } else if (recording && count > 1) {
        score_transcripts(recording, group);
    }
    im_compare_figures(group);
}

void im_scoring_close(im_scoring *scoring)
{
    forget_marks(scoring);
    im_rows_free(&scoring->rows);
}
