#include "workload/model/text/feed.h"

#include "analysis/figures.h"
#include "base/file.h"
#include "base/str.h"
#include "base/textfile.h"
#include "format/rows/naming.h"
#include "format/rows/rows.h"
#include "workload/model/batches.h"
#include "workload/model/text/mix.h"
#include "workload/model/text/pairs.h"
#include "workload/model/text/ports.h"
#include "workload/model/text/sweep.h"

#include <math.h>
#include <string.h>

enum {
    MIX_WARMUP_ROWS = 20,
    MOST_TOKENS = 1 << 22,
};

static const im_option_set options = {
    "Text",
    (const im_option[]){
        {"tokenizer", "NAME|FILE", IM_OPTION_TEXT,
         .help =
             "feed real tokens: a tokenizer.json, its folder, a hub model or a tiktoken encoding"},
        {"lengths", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS,
         "the numbers of tokens to sweep (default: 16-512x2)", .least = 1, .most = MOST_TOKENS},
        {"text", "FILE", IM_OPTION_TEXT,
         .help = "time each row at its own length: lines, JSON Lines, CSV or TSV"},
        {"text-field", "NAME", IM_OPTION_TEXT,
         .help = "the key or column that holds the text; two, as in query,passage, make pairs"},
        {"max-length", "N", IM_OPTION_INTEGER, .help = "truncate each row to so many tokens",
         .fallback = "512", .least = 1, .most = MOST_TOKENS},
        {"sort-by-length", NULL, IM_OPTION_FLAG,
         .help = "batch rows of like length together, so that less is padded"},
        {"include-tokenizer", NULL, IM_OPTION_FLAG, .help = "time the tokenizer too, as a stage"},
        {0},
    },
};

const im_metric im_padding_share = {.key = "padding_share",
                                    .heading = "padding",
                                    .unit = &im_unit_share,
                                    .words = "the share of padding"};

typedef struct {
    im_text_ports ports;
    im_encoder encoder;
    const json_t *rows;
    const json_t *seconds; /* NULL unless the rows are pairs */
    im_pair_template pair;
    im_text_mix mix;
    im_input_sets texts; /* for a tokenizer that is timed */
    im_input_sets timed;
    im_buffer source;
} text_feed;

static json_t *take_texts(char **texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_string_nocheck(texts[i]));
        free(texts[i]);
        texts[i] = NULL;
    }
    return list;
}

static bool check_pairs(const im_spec *spec, im_error *err)
{
    const char *flag = im_spec_given(spec, "lengths")           ? "--lengths"
                     : im_spec_given(spec, "include_tokenizer") ? "--include-tokenizer"
                                                                : NULL;
    return !flag
        || im_fail(err, "%s does not take pairs; leave it out, or name one --text-field", flag);
}

/* The file is read once, since it may be a pipe; its content then takes the place of its name. */
static bool read_rows(im_spec *spec, im_error *err)
{
    const char *path = im_json_text(spec->values, "text", "");
    const char *field = im_json_text(spec->values, "text_field", NULL);
    const char *guess = NULL;
    im_buffer content = {0};
    im_rows rows = {0};
    bool ok = im_textfile_read_guessing(path, &content, &guess, err)
           && (im_rows_parse(im_buffer_text(&content), path, field, &rows, err)
               || im_error_context(err, "%s", path))
           && (!rows.seconds || check_pairs(spec, err));
    json_object_set_new(spec->values, "text_rows", take_texts(rows.texts, rows.count));
    if (rows.seconds) {
        json_object_set_new(spec->values, "text_seconds", take_texts(rows.seconds, rows.count));
    }
    if (im_spec_given(spec, "labels")) {
        im_json_set_text(spec->values, "text_content", content.data);
    }
    im_json_set_text(spec->values, "text_field_read", rows.field);
    im_json_set_text(spec->values, "text_guess", guess);
    im_buffer_free(&content);
    im_rows_free(&rows);
    return ok;
}

static bool complete(im_spec *spec, im_error *err)
{
    bool has_text = im_spec_given(spec, "text");
    bool has_lengths = im_spec_given(spec, "lengths");
    if (!im_spec_given(spec, "tokenizer")) {
        const char *flag = has_text                                 ? "--text"
                         : has_lengths                              ? "--lengths"
                         : im_spec_given(spec, "include_tokenizer") ? "--include-tokenizer"
                                                                    : NULL;
        if (flag) {
            return im_fail(err, "%s needs the model's tokenizer; add --tokenizer NAME|FILE", flag);
        }
    } else if (im_spec_given(spec, "inputs")) {
        return im_fail(err, "--tokenizer and --inputs both give the inputs; keep one");
    } else if (!has_text && !has_lengths) {
        json_object_set_new(spec->values, "lengths",
                            json_pack("[iiiiii]", 16, 32, 64, 128, 256, 512));
    }
    if (!has_text && im_spec_given(spec, "text_field")) {
        return im_fail(err, "--text-field needs a file; add --text FILE");
    }
    if ((!has_text || has_lengths) && im_spec_given(spec, "max_length")) {
        return im_fail(err, "--max-length truncates the rows of --text; for a sweep, use --lengths "
                            "alone");
    }
    if ((!has_text || has_lengths) && im_spec_given(spec, "sort_by_length")) {
        return im_fail(
            err, "--sort-by-length orders the rows of --text; give that, and leave out --lengths");
    }
    return !has_text || read_rows(spec, err);
}

static im_bytes text_at(const json_t *texts, size_t row)
{
    const json_t *text = json_array_get(texts, row);
    return (im_bytes){(const uint8_t *)json_string_value(text), json_string_length(text)};
}

static char *name_row(const im_feeding *feeding, size_t row)
{
    im_bytes text = text_at(((const text_feed *)feeding->state)->rows, row);
    return im_row_name(row, (const char *)text.data);
}

static bool encode_row(text_feed *feed, size_t row, im_encoded *encoded, im_error *err)
{
    im_bytes text = text_at(feed->rows, row);
    bool ok = feed->seconds ? im_pair_encode(&feed->pair, &feed->encoder, text,
                                             text_at(feed->seconds, row), encoded, err)
                            : im_encoder_append(&feed->encoder, text, encoded, err);
    return ok || im_error_context(err, "row %zu", row + 1);
}

static bool make_rows(im_feeding *feeding, const size_t *rows, im_tensors *tensors, im_error *err)
{
    text_feed *feed = feeding->state;
    size_t count = feeding->rows.per_call;
    im_encoded *encoded = im_alloc(count, sizeof *encoded);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = encode_row(feed, rows[i], &encoded[i], err);
    }
    ok = ok && im_text_ports_fill(&feed->ports, encoded, tensors, err);
    for (size_t i = 0; i < count; i++) {
        im_encoded_free(&encoded[i]);
    }
    free(encoded);
    return ok;
}

static bool read_field(const im_feeding *feeding, const char *field, json_t *values, im_error *err)
{
    const json_t *given = feeding->spec->values;
    const char *path = im_json_text(given, "text", "");
    const char *content = im_json_text(given, "text_content", "");
    im_rows rows = {0};
    bool ok = im_rows_parse(content, path, im_json_text(given, "text_field", NULL), &rows, err)
           && im_rows_add_labels(content, path, field, &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++) {
        json_array_append_new(values, im_json_from_text(*rows.labels[i] ? rows.labels[i] : NULL));
    }
    im_rows_free(&rows);
    return ok || im_error_context(err, "%s", path);
}

/* Before anything is allocated for a batch of rows of this length. */
static bool check_room(const im_feeding *feeding, size_t length, im_error *err)
{
    const text_feed *feed = feeding->state;
    return im_batches_check_room(
        feeding, (double)IM_MAX(feed->ports.batch, 1) * (double)length * sizeof(int64_t), err);
}

/* Every row of the batch is the same. */
static bool make_length(im_feeding *feeding, im_error *err)
{
    text_feed *feed = feeding->state;
    size_t count = IM_MAX(feed->ports.batch, 1);
    im_buffer text = {0};
    im_encoded row = {0};
    bool ok = check_room(feeding, feed->encoder.options.max_length, err)
           && im_text_of_length(&feed->encoder, feed->rows, &text, err)
           && im_encoder_append(&feed->encoder, im_buffer_bytes(&text), &row, err);
    im_encoded *rows = im_alloc(ok ? count : 0, sizeof *rows);
    for (size_t i = 0; ok && i < count; i++) {
        rows[i] = row;
    }
    im_tensors *set = IM_PUSH(feed->timed.sets, feed->timed.count);
    ok = ok && im_text_ports_fill(&feed->ports, rows, set, err)
      && (!im_spec_given(feeding->spec, "include_tokenizer")
          || im_text_sets_add(&feed->texts, im_buffer_bytes(&text), feed->ports.batch, err));
    feeding->request.supplied = feed->timed.sets;
    feeding->request.supplied_count = feed->timed.count;
    free(rows);
    im_encoded_free(&row);
    im_buffer_free(&text);
    return ok;
}

static void add_texts(const im_feeding *feeding, size_t call)
{
    text_feed *feed = feeding->state;
    size_t *batch = im_alloc(feeding->rows.per_call, sizeof *batch);
    im_buffer texts = {0};
    im_batches_rows(&feeding->rows, call, batch);
    for (size_t i = 0; i < feeding->rows.per_call; i++) {
        im_bytes text = text_at(feed->rows, batch[i]);
        im_buffer_add(&texts, text.data, text.size + 1);
    }
    im_tensors *set = IM_PUSH(feed->texts.sets, feed->texts.count);
    *IM_PUSH(set->items, set->count) =
        (im_tensor){.name = im_str_copy("text"),
                    .dtype = IM_STRING,
                    .shape = {feed->ports.batch > 0, {(int64_t)feed->ports.batch}},
                    .data = texts.data,
                    .bytes = texts.size};
    free(batch);
}

static bool measure_rows(text_feed *feed, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(feed->rows); i++) {
        im_encoded row = {0};
        ok = encode_row(feed, i, &row, err);
        im_text_mix_add(&feed->mix, row.count);
        im_encoded_free(&row);
    }
    return ok && (feed->mix.longest || im_fail(err, "no row yields a token; check --text"));
}

static bool make_mix(im_feeding *feeding, size_t limit, im_error *err)
{
    text_feed *feed = feeding->state;
    im_text_mix *mix = &feed->mix;
    *mix = (im_text_mix){.limit = limit, .fixed_length = feed->ports.length};
    if (!measure_rows(feed, err)
        || !check_room(feeding, IM_MAX(mix->longest, mix->fixed_length), err)
        || (feed->ports.pads && !im_encoder_find_pad(&feed->encoder, &feed->ports.pad_id, err))) {
        return false;
    }
    im_text_mix_plan(mix, IM_MAX(feed->ports.batch, 1), feeding);
    im_text_mix_describe(mix, &feed->source);
    for (size_t i = 0; im_spec_given(feeding->spec, "include_tokenizer") && i < mix->call_count;
         i++) {
        add_texts(feeding, mix->calls[i]);
    }
    feeding->method->whole_passes = true;
    if (!im_spec_given(feeding->spec, "warmup")) {
        feeding->method->warmup_given = true;
        feeding->method->warmup_calls = IM_MAX(MIX_WARMUP_ROWS / feeding->rows.per_call, 2);
    }
    return im_batches_supply(feeding, mix->calls, mix->call_count, &feed->timed, err);
}

static bool check_length(const im_text_ports *ports, size_t length, im_error *err)
{
    return !ports->length || ports->length == length
        || im_fail(err,
                   "\"%s\" takes exactly %zu tokens; use --lengths %zu, or --max-length %zu to pad "
                   "the rows of --text, or export the model with a free length",
                   ports->ids.name, ports->length, ports->length, ports->length);
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    const json_t *values = feeding->spec->values;
    const char *name = im_json_text(values, "tokenizer", NULL);
    if (!name) {
        return true;
    }
    text_feed *feed = feeding->state = im_alloc(1, sizeof *feed);
    feeding->feed = &im_text_feed;
    feed->rows = json_object_get(values, "text_rows");
    feed->seconds = json_object_get(values, "text_seconds");
    const char *field = im_json_text(values, "text_field_read", NULL);
    im_buffer_puts(&feed->source, im_path_name(im_json_text(values, "text", "English prose")));
    if (field) {
        im_buffer_printf(&feed->source, " \"%s\"", field);
    }
    size_t length = (size_t)im_json_int(feeding->point, "lengths", 0);
    size_t most = length ? length : (size_t)im_json_int(values, "max_length", 0);
    bool ok = (feed->seconds
                   ? im_encoder_open_bare(&feed->encoder, name, values, feeding->limits, err)
                         && im_pair_template_read(&feed->encoder.way.file, most, &feed->pair, err)
                   : im_encoder_open(&feed->encoder, name, most, values, feeding->limits, err))
           && im_text_ports_find(feeding, !length, feed->pair.segmented, &feed->ports, err)
           && check_length(&feed->ports, most, err)
           && (length ? make_length(feeding, err) : make_mix(feeding, most, err));
    im_encoder_rest(&feed->encoder);
    feeding->request.supplied_source = im_buffer_text(&feed->source);
    return ok;
}

static bool build(im_feeding *feeding, const json_t *params, im_job *job, im_error *err)
{
    text_feed *feed = feeding->state;
    if (!im_spec_given(feeding->spec, "include_tokenizer")) {
        return im_feeding_add_model(feeding, params, NULL, job, err);
    }
    json_t *keys = json_pack(
        "{sI ss sI sI}", "max_length", (json_int_t)feed->encoder.options.max_length, "dtype",
        im_dtype_name(feed->timed.sets->items->dtype), "pad_id", (json_int_t)feed->ports.pad_id,
        "least_length", (json_int_t)IM_MAX(feed->ports.length, 1));
    json_t *own = json_deep_copy(params);
    json_object_update_missing_new(
        own, json_pack("{sO*}", "python", json_object_get(feeding->spec->values, "python")));
    bool ok = im_implementation_add_stage(&feed->encoder.way, own, keys, job, err)
           && im_feeding_add_model(feeding, params, NULL, job, err);
    if (ok) {
        job->stages[0].inputs = &feed->texts;
        im_job_wire(job, feed->ports.ids.name, 0, NULL);
    }
    json_decref(own);
    json_decref(keys);
    return ok;
}

static void describe(im_feeding *feeding)
{
    const text_feed *feed = feeding->state;
    for (size_t i = 0; i < json_array_size(feeding->description); i++) {
        json_t *input = json_array_get(feeding->description, i);
        const char *name = im_json_text(input, "name", "");
        bool ours = im_str_equal(im_json_text(input, "source", ""),
                                 im_path_name(feeding->request.supplied_source));
        if (ours && im_str_equal(name, feed->ports.mask.name)) {
            im_json_set_text(input, "source", feed->ports.pads ? "hides the padding" : "ones");
        } else if (ours && im_str_equal(name, feed->ports.segments.name)) {
            im_json_set_text(input, "source", "each token's segment");
        }
    }
}

static void explain(const im_feeding *feeding, im_error *err)
{
    const text_feed *feed = feeding->state;
    const im_tensor *ids = feed->timed.sets[0].items;
    double largest = 0;
    for (size_t i = 0; i < im_shape_count(&ids->shape); i++) {
        largest = fmax(largest, im_dtype_get(ids->dtype, ids->data, i));
    }
    im_error_prefix(
        err,
        "it failed on %lld tokens with ids up to %.0f; check that it takes so many, and "
        "that --tokenizer is its own. The runtime said",
        (long long)ids->shape.dims[ids->shape.rank - 1], largest);
}

static void conclude(const im_feeding *feeding, im_case *record)
{
    const text_feed *feed = feeding->state;
    const json_t *values = feeding->spec->values;
    const char *guess = im_json_text(values, "text_guess", NULL);
    json_object_set(record->details, "tokenizer", json_object_get(values, "tokenizer"));
    if (feed->mix.count) {
        json_object_set_new(record->details, "token_lengths", im_text_mix_to_json(&feed->mix));
    }
    if (feed->ports.pads && record->status == IM_STATUS_OK) {
        im_figure_give(record, &im_padding_share, feed->mix.padding, NAN, NAN);
    }
    if (feed->mix.padding > 0 && !feed->ports.mask.name) {
        im_case_warn(record, "padding_unmasked",
                     "the model has no input for a mask, so padding may change its outputs; export "
                     "it with an attention_mask, or use --batch-size 1");
    }
    if (guess) {
        im_case_warn(record, "text_encoding", "%s %s; save it as UTF-8",
                     im_json_text(values, "text", ""), guess);
    }
    if (feed->encoder.lacking && record->stage_count) {
        im_case_warn(record, "python_tokenizer",
                     "the tokenizer that was timed is Python's tokenizers, since %s; leave out "
                     "--include-tokenizer to time the model alone",
                     feed->encoder.lacking);
    }
}

static void release(im_feeding *feeding)
{
    text_feed *feed = feeding->state;
    im_encoder_close(&feed->encoder);
    im_encoded_free(&feed->pair.items);
    im_text_mix_free(&feed->mix);
    im_input_sets_free(&feed->texts);
    im_input_sets_free(&feed->timed);
    im_buffer_free(&feed->source);
    free(feed);
}

const im_feed im_text_feed = {
    .options = &options,
    .complete = complete,
    .adopt = adopt,
    .build = build,
    .describe = describe,
    .explain = explain,
    .conclude = conclude,
    .release = release,
    .make_rows = make_rows,
    .name_row = name_row,
    .read_field = read_field,
};
