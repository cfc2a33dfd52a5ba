#include "quality/reading.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

double im_reading_class(const im_reading *reading, size_t position)
{
    return reading->are_ids                            ? reading->values[position]
         : isnan(reading->choices[position].log_total) ? NAN
                                                       : (double)reading->choices[position].top;
}

void im_reading_free(im_reading *reading)
{
    free(reading->values);
    free(reading->choices);
    free(reading->next);
    free(reading->text);
    *reading = (im_reading){0};
}

static bool refuse_output(const im_reader *reader, const im_tensors *outputs, im_error *err)
{
    im_buffer names = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        im_buffer_printf(&names, "%s\"%s\"", i ? ", " : "", outputs->items[i].name);
    }
    im_error_write(err, "it gives no tensor%s%s%s; its outputs are %s", reader->wanted ? " \"" : "",
                   reader->wanted ? reader->wanted : "", reader->wanted ? "\"" : " to compare",
                   names.size ? names.data : "none");
    im_buffer_free(&names);
    return false;
}

/* Another export may name the reference's output otherwise, and then has it in the same place. */
static const im_tensor *find_output(const im_reader *reader, const im_tensors *outputs)
{
    const im_reader *reference = reader->reference;
    if (!reader->name && !reference) {
        return reader->wanted ? im_tensors_find(outputs, reader->wanted)
                              : im_output_choose(outputs, reader->kind);
    }
    const im_reader *settled = reader->name ? reader : reference;
    const im_tensor *named = im_tensors_find(outputs, settled->name);
    return named || reader->name || settled->position >= outputs->count
             ? named
             : &outputs->items[settled->position];
}

static bool check_kind(im_output_kind kind, const im_view *view, im_error *err)
{
    bool text = view->tensor->dtype == IM_STRING;
    const char *need =
        text != (kind == IM_OUTPUT_TRANSCRIPTS)       ? text ? "numbers" : "strings"
        : kind == IM_OUTPUT_SCORES && view->count > 1 ? "one number to a row"
        : kind == IM_OUTPUT_LANGUAGE && !view->ids    ? "logits for each input token"
        : kind == IM_OUTPUT_CLASSES && !im_tensor_holds_ids(view->tensor) && im_view_width(view) < 2
            ? "a number for each class"
            : NULL;
    return !need
        || im_fail(err,
                   "to be read as %s, its output \"%s\" would have to hold %s; give another "
                   "--quality or --quality-output",
                   im_output_kind_name(kind), view->tensor->name, need);
}

static void settle(im_reader *reader, const im_view *view, const im_tensors *outputs)
{
    const im_reader *reference = reader->reference;
    reader->name = im_str_copy(view->tensor->name);
    reader->position = (size_t)(view->tensor - outputs->items);
    reader->kind = reference    ? reference->kind
                 : reader->kind ? reader->kind
                                : im_output_kind_of(view, reader->labelled);
    reader->are_probabilities =
        (reader->kind == IM_OUTPUT_CLASSES || reader->kind == IM_OUTPUT_LANGUAGE)
        && view->tensor->dtype != IM_STRING && !im_tensor_holds_ids(view->tensor)
        && im_output_is_distribution(view, reference && reference->are_probabilities);
}

static char *read_text(const im_view *view)
{
    im_buffer text = {0};
    const char *string = view->tensor->data;
    for (size_t i = 0; i < view->first + view->count; i++, string += strlen(string) + 1) {
        if (i >= view->first) {
            im_buffer_separate(&text, " ");
            im_buffer_puts(&text, string);
        }
    }
    return im_buffer_take(&text);
}

static void read_vectors(const im_view *view, size_t width, bool with_next, im_reading *reading)
{
    size_t positions = view->count / width;
    bool by_token = view->by_token && width == im_view_width(view);
    reading->width = width;
    reading->values = im_realloc(NULL, view->count, sizeof *reading->values);
    reading->next = with_next ? im_alloc(positions, sizeof *reading->next) : NULL;
    for (size_t i = 0; i < positions; i++) {
        if (by_token && im_view_is_padding(view, i)) {
            continue;
        }
        if (with_next) {
            reading->next[reading->positions] = im_view_token(view, i + 1);
        }
        im_view_copy(view, i * width, width, reading->values + reading->positions++ * width);
    }
}

static void pool(const char *pooling, im_reading *reading)
{
    size_t width = reading->width;
    size_t first = im_str_equal(pooling, "last") ? reading->positions - 1 : 0;
    size_t count = im_str_equal(pooling, "mean") ? reading->positions : 1;
    double *sums = im_alloc(width, sizeof *sums);
    for (size_t position = first; position < first + count; position++) {
        for (size_t i = 0; i < width; i++) {
            sums[i] += reading->values[position * width + i];
        }
    }
    reading->values = im_realloc(reading->values, width, sizeof *reading->values);
    for (size_t i = 0; i < width; i++) {
        reading->values[i] = (float)(sums[i] / (double)count);
    }
    reading->positions = 1;
    free(sums);
}

static void add_choices(bool are_probabilities, im_reading *reading)
{
    float *values = reading->values;
    for (size_t i = 0; are_probabilities && i < reading->positions * reading->width; i++) {
        values[i] = im_logit_of(values[i]);
    }
    reading->choices = im_alloc(reading->positions, sizeof *reading->choices);
    for (size_t i = 0; i < reading->positions; i++) {
        reading->choices[i] = im_softmax_of(values + i * reading->width, reading->width);
    }
}

static bool read_numbers(im_reader *reader, const im_view *view, im_reading *reading, im_error *err)
{
    im_output_kind kind = reader->kind;
    bool chooses = kind == IM_OUTPUT_CLASSES || kind == IM_OUTPUT_LANGUAGE;
    bool pools = kind == IM_OUTPUT_EMBEDDINGS && view->shape.rank == 2;
    reading->are_ids = chooses && im_tensor_holds_ids(view->tensor);
    size_t width = reading->are_ids                   ? 1
                 : chooses || pools || view->by_token ? im_view_width(view)
                                                      : view->count;
    read_vectors(view, width, kind == IM_OUTPUT_LANGUAGE, reading);
    if (reading->positions == 0) {
        return im_fail(err, "its mask leaves no position");
    }
    if (pools) {
        reader->pooled = true;
        pool(reader->pooling, reading);
    } else if (chooses && !reading->are_ids) {
        add_choices(reader->are_probabilities, reading);
    }
    return true;
}

bool im_reader_read(im_reader *reader, const im_exchange *call, size_t example, im_reading *reading,
                    im_error *err)
{
    const im_tensor *output = find_output(reader, call->outputs);
    im_view view = {0};
    if (!output || output->kind != IM_VALUE_TENSOR) {
        return refuse_output(reader, call->outputs, err);
    }
    if (!im_view_of(output, call->inputs, example, call->examples, &view, err)) {
        return false;
    }
    if (!reader->name) {
        settle(reader, &view, call->outputs);
    }
    if (!check_kind(reader->kind, &view, err)) {
        return false;
    }
    reading->text = reader->kind == IM_OUTPUT_TRANSCRIPTS ? read_text(&view) : NULL;
    return reading->text || read_numbers(reader, &view, reading, err);
}

char *im_reader_describe(const im_reader *reader)
{
    return reader->pooled ? im_str_format("\"%s\" with %s pooling", reader->name, reader->pooling)
                          : im_str_format("\"%s\"", reader->name);
}

void im_reader_free(im_reader *reader)
{
    free(reader->name);
    reader->name = NULL;
}
