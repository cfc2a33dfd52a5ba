#include "workload/model/text/feed.h"

#include "base/file.h"
#include "base/str.h"
#include "format/rows/rows.h"
#include "format/rows/samples.h"
#include "stats/summary.h"
#include "workload/model/text/encoder.h"

#include <math.h>
#include <string.h>

enum {
    MIX_WARMUP_ROWS = 20,
    MOST_ROWS = 100000,
    MOST_TOKENS = 1 << 22,
    /* No vocabulary packs prose this tightly; a text that needs more is yielding no tokens. */
    MOST_BYTES_PER_TOKEN = 256,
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
        {"text-field", "NAME", IM_OPTION_TEXT, .help = "the key or column that holds the text"},
        {"max-length", "N", IM_OPTION_INTEGER, .help = "truncate each row to so many tokens",
         .fallback = "512", .least = 1, .most = MOST_TOKENS},
        {"include-tokenizer", NULL, IM_OPTION_FLAG, .help = "time the tokenizer too, as a stage"},
        {0},
    },
};

typedef struct {
    im_port port; /* a shallow copy of the input that takes the ids */
    size_t batch; /* 0 if it has no axis for one */
    im_encoder encoder;
    im_input_sets texts;
    im_input_sets ids;
    im_buffer source;
    json_t *figures;
    uint64_t bytes;
} text_feed;

/* The file is read once, since it may be a pipe; the rows then take the place of its name. */
static bool read_rows(im_spec *spec, im_error *err)
{
    const char *path = im_json_text(spec->values, "text", "");
    im_rows rows = {0};
    bool ok = im_rows_load(path, im_json_text(spec->values, "text_field", NULL), &rows, err)
           && (rows.count <= MOST_ROWS
               || im_fail(err, "%s: has %zu rows, and each would be timed; give at most %d of them",
                          path, rows.count, MOST_ROWS));
    json_t *texts = im_json_child_array(spec->values, "text_rows");
    for (size_t i = 0; ok && i < rows.count; i++) {
        json_array_append_new(texts, json_string_nocheck(rows.texts[i]));
    }
    im_json_set_text(spec->values, "text_field", rows.field);
    im_json_set_text(spec->values, "text_guess", rows.guess);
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
    return !has_text || read_rows(spec, err);
}

static bool is_segment(const im_port *port)
{
    return strcasestr(port->name, "token_type") || strcasestr(port->name, "segment")
        || strcasestr(port->name, "type_ids");
}

/* Higher is likelier; 0 is not possible. */
static int likeness_to_ids(const im_port *port)
{
    bool possible = port->kind == IM_VALUE_TENSOR
                 && (port->dtype == IM_INT64 || port->dtype == IM_INT32 || !port->dtype)
                 && (!port->has_shape || port->shape.rank == 1 || port->shape.rank == 2);
    if (!possible || is_segment(port) || strcasestr(port->name, "mask")
        || strcasestr(port->name, "position") || strcasestr(port->name, "len")) {
        return 0;
    }
    return im_str_equal(port->name, "input_ids")                            ? 3
         : strcasestr(port->name, "ids") || strcasestr(port->name, "token") ? 2
                                                                            : 1;
}

static bool find_port(const im_feeding *feeding, text_feed *feed, im_error *err)
{
    const im_signature *signature = feeding->signature;
    int best = signature ? 0 : 1;
    feed->port = (im_port){.name = "input_ids"};
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        if (likeness_to_ids(&signature->inputs[i]) > best) {
            best = likeness_to_ids(&signature->inputs[i]);
            feed->port = signature->inputs[i];
        }
    }
    const im_shape *shape = &feed->port.shape;
    feed->port.dtype = feed->port.dtype ? feed->port.dtype : IM_INT64;
    feed->batch = (size_t)(shape->rank == 1                    ? 0
                           : feeding->request.batch_size       ? feeding->request.batch_size
                           : shape->rank && shape->dims[0] > 0 ? shape->dims[0]
                                                               : 1);
    int64_t fixed = shape->rank ? shape->dims[shape->rank - 1] : -1;
    if (best && fixed > 0 && fixed != im_json_int(feeding->point, "lengths", 0)) {
        return im_fail(err,
                       "\"%s\" takes exactly %lld tokens; use --lengths %lld, or export the "
                       "model with a free length",
                       feed->port.name, (long long)fixed, (long long)fixed);
    }
    return best
        || im_fail(err, "has no input for token ids, such as an int64 \"input_ids\"; leave out "
                        "--tokenizer");
}

/* The model's other inputs are made to fit the ids. */
static void settle_segments(im_feeding *feeding)
{
    const im_signature *signature = feeding->signature;
    for (size_t i = 0; signature && i < signature->input_count; i++) {
        if (is_segment(&signature->inputs[i])) {
            im_request_default(&feeding->request, signature, i, 0, "one text is one segment");
        }
    }
}

/* For a model that declares no inputs, and so is given those of a transformer. */
static bool add_mask(im_tensors *set, im_shape shape, im_error *err)
{
    im_tensor *mask = IM_PUSH(set->items, set->count);
    bool ok = im_tensor_create(mask, "attention_mask", IM_INT64, &shape, err);
    for (size_t i = 0; ok && i < im_shape_count(&shape); i++) {
        im_dtype_set(IM_INT64, mask->data, i, 1);
    }
    return ok;
}

static bool add_set(im_feeding *feeding, im_bytes text, im_token_ids ids, im_error *err)
{
    text_feed *feed = feeding->state;
    size_t rows = IM_MAX(feed->batch, 1);
    im_shape shape = feed->batch ? (im_shape){2, {(int64_t)rows, (int64_t)ids.count}}
                                 : (im_shape){1, {(int64_t)ids.count}};
    double bytes = (double)feed->bytes + (double)rows * (double)ids.count * sizeof(int64_t);
    if (feeding->request.max_bytes && bytes > (double)feeding->request.max_bytes / 4) {
        return im_fail(err, "the ids would not fit in memory; use a smaller --batch-size");
    }
    feed->bytes = (uint64_t)bytes;
    im_tensors *set = IM_PUSH(feed->ids.sets, feed->ids.count);
    im_tensor *tensor = IM_PUSH(set->items, set->count);
    if (!im_tensor_create(tensor, feed->port.name, feed->port.dtype, &shape, err)) {
        return false;
    }
    for (size_t i = 0; i < rows * ids.count; i++) {
        im_dtype_set(tensor->dtype, tensor->data, i, ids.ids[i % ids.count]);
    }
    return (feeding->signature || add_mask(set, shape, err))
        && (!im_spec_given(feeding->spec, "include_tokenizer")
            || im_text_sets_add(&feed->texts, text, feed->batch, err));
}

static void lengthen(im_buffer *text, const json_t *rows, size_t least_bytes)
{
    while (rows && text->size < least_bytes) {
        for (size_t i = 0; i < json_array_size(rows); i++) {
            im_buffer_printf(text, "%s ", json_string_value(json_array_get(rows, i)));
        }
    }
    if (text->size < least_bytes) {
        im_sample_add(&im_samples[0], least_bytes - text->size, text);
    }
}

/* Up to the end of the word at `size`; or, where words are not parted, of the character. */
static im_bytes prefix(im_buffer *text, const json_t *rows, size_t size)
{
    lengthen(text, rows, size + 32);
    const char *start = im_buffer_text(text);
    const char *space = memchr(start + size, ' ', 24);
    size = space ? (size_t)(space - start) : size;
    while ((start[size] & 0xC0) == 0x80) {
        size++;
    }
    return (im_bytes){(const uint8_t *)start, size};
}

/* Takes about the least text that has enough tokens, so that a timed tokenizer does no more work
 * than the model uses. */
static bool make_length(im_feeding *feeding, const json_t *rows, size_t length, im_error *err)
{
    text_feed *feed = feeding->state;
    im_buffer text = {0};
    im_token_ids ids = {0};
    size_t short_of = 0;
    size_t enough = 0;
    bool ok = true;
    while (ok && (!enough || enough - short_of > 1 + enough / 256)) {
        size_t size = enough ? (short_of + enough) / 2 : 2 * short_of + 4 * length;
        ok = (size / MOST_BYTES_PER_TOKEN <= length
              || im_fail(err, "the text yields too few tokens; give another with --text"))
          && im_encoder_encode(&feed->encoder, prefix(&text, rows, size), &ids, err);
        *(ids.count >= length ? &enough : &short_of) = size;
    }
    im_bytes chosen = prefix(&text, rows, enough);
    ok = ok && im_encoder_encode(&feed->encoder, chosen, &ids, err)
      && (ids.count == length
          || im_fail(err, "%zu is too few for the special tokens; raise --lengths", length))
      && add_set(feeding, chosen, ids, err);
    im_buffer_free(&text);
    return ok;
}

static void describe_mix(text_feed *feed, double *lengths, size_t count)
{
    size_t full = 0;
    for (size_t i = 0; i < count; i++) {
        full += lengths[i] == (double)feed->encoder.max_length;
    }
    im_stats_sort(lengths, count);
    double median = im_stats_percentile(lengths, count, 0.5);
    json_object_set_new(feed->figures, "token_lengths",
                        json_pack("{sI sf sf sf sf sI}", "rows", (json_int_t)count, "min",
                                  lengths[0], "p50", median, "p95",
                                  im_stats_percentile(lengths, count, 0.95), "max",
                                  lengths[count - 1], "at_limit", (json_int_t)full));
    im_buffer_printf(&feed->source, " (%.0f to %.0f tokens, median %g", lengths[0],
                     lengths[count - 1], median);
    if (full) {
        im_buffer_printf(&feed->source, ", %zu at the limit", full);
    }
    im_buffer_putc(&feed->source, ')');
}

static bool make_mix(im_feeding *feeding, const json_t *rows, im_error *err)
{
    text_feed *feed = feeding->state;
    double *lengths = im_alloc(json_array_size(rows), sizeof *lengths);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        im_bytes text = {(const uint8_t *)json_string_value(row), json_string_length(row)};
        im_token_ids ids = {0};
        ok = im_encoder_encode(&feed->encoder, text, &ids, err);
        lengths[feed->ids.count] = (double)ids.count;
        ok = ok && (!ids.count || add_set(feeding, text, ids, err));
    }
    ok = ok && (feed->ids.count || im_fail(err, "no row yields a token; check --text"));
    if (ok) {
        describe_mix(feed, lengths, feed->ids.count);
    }
    free(lengths);
    feeding->method->whole_passes = true;
    if (!im_spec_given(feeding->spec, "warmup")) {
        feeding->method->warmup_given = true;
        feeding->method->warmup_calls = MIX_WARMUP_ROWS;
    }
    return ok;
}

static bool adopt(im_feeding *feeding, im_error *err)
{
    const json_t *values = feeding->spec->values;
    const char *name = im_json_text(values, "tokenizer", NULL);
    if (!name) {
        return true;
    }
    text_feed *feed = im_alloc(1, sizeof *feed);
    feeding->feed = &im_text_feed;
    feeding->state = feed;
    feed->figures = json_pack("{ss}", "tokenizer", name);
    const json_t *rows = json_object_get(values, "text_rows");
    const char *field = im_json_text(values, "text_field", NULL);
    im_buffer_puts(&feed->source, im_path_name(im_json_text(values, "text", "English prose")));
    if (field) {
        im_buffer_printf(&feed->source, " \"%s\"", field);
    }
    size_t length = (size_t)im_json_int(feeding->point, "lengths", 0);
    size_t most = length ? length : (size_t)im_json_int(values, "max_length", 0);
    json_t *params = json_pack("{sO*}", "python", json_object_get(values, "python"));
    bool ok = find_port(feeding, feed, err)
           && im_encoder_open(&feed->encoder, name, most, params, feeding->limits, err)
           && (length ? make_length(feeding, rows, length, err) : make_mix(feeding, rows, err));
    json_decref(params);
    im_encoder_finish(&feed->encoder);
    settle_segments(feeding);
    feeding->request.supplied = feed->ids.sets;
    feeding->request.supplied_count = feed->ids.count;
    feeding->request.supplied_source = im_buffer_text(&feed->source);
    return ok;
}

static bool build(im_feeding *feeding, const json_t *params, im_job *job, im_error *err)
{
    text_feed *feed = feeding->state;
    if (!im_spec_given(feeding->spec, "include_tokenizer")) {
        return im_feeding_add_model(feeding, params, NULL, job, err);
    }
    json_t *keys = json_pack("{sI ss}", "max_length", (json_int_t)feed->encoder.max_length, "dtype",
                             im_dtype_name(feed->port.dtype));
    json_t *own = json_deep_copy(params);
    json_object_update_missing_new(
        own, json_pack("{sO*}", "python", json_object_get(feeding->spec->values, "python")));
    bool ok = im_implementation_add_stage(&feed->encoder.way, own, keys, job, err)
           && im_feeding_add_model(feeding, params, NULL, job, err);
    if (ok) {
        job->stages[0].inputs = &feed->texts;
        im_job_wire(job, feed->port.name, 0, NULL);
    }
    json_decref(own);
    json_decref(keys);
    return ok;
}

static void explain(const im_feeding *feeding, im_error *err)
{
    const text_feed *feed = feeding->state;
    const im_tensor *ids = feed->ids.sets[0].items;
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
    json_object_update(record->details, feed->figures);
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
    im_input_sets_free(&feed->texts);
    im_input_sets_free(&feed->ids);
    im_buffer_free(&feed->source);
    json_decref(feed->figures);
    free(feed);
}

const im_feed im_text_feed = {
    .options = &options,
    .complete = complete,
    .adopt = adopt,
    .build = build,
    .explain = explain,
    .conclude = conclude,
    .release = release,
};
