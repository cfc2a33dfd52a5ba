/* Takes each row's part out of a call's outputs, in the form that its kind is scored in. */
#pragma once

#include "quality/kinds.h"
#include "quality/measures.h"

/* One row's output. */
typedef struct {
    /* `positions` vectors of `width` numbers, without padding. An embedding has been pooled into
     * one, and probabilities have become logits. */
    float *values;
    size_t positions, width;
    bool are_ids;        /* each position is a class's number, and not the classes' logits */
    im_softmax *choices; /* for each position of logits */
    int64_t *next;       /* for each position of a language model, the next token, or -1 */
    char *text;
} im_reading;

/* The class at a position of classes or of a language model. */
double im_reading_class(const im_reading *reading, size_t position);
void im_reading_free(im_reading *reading);

/* Reads one case's outputs. The caller sets the first fields; the first call settles the rest. */
typedef struct im_reader {
    im_output_kind kind;               /* unknown leaves it to the first call */
    const char *wanted;                /* an output's name, or NULL */
    const char *pooling;               /* "mean", "first" or "last" */
    bool labelled;                     /* the rows have labels */
    const struct im_reader *reference; /* which has read already; NULL for the reference */

    char *name;
    size_t position;
    bool are_probabilities;
    bool pooled;
} im_reader;

/* One call of a model. */
typedef struct {
    const im_tensors *inputs;
    const im_tensors *outputs;
    size_t examples; /* along the first axis */
} im_exchange;

/* Reads one of the call's examples. Free the reading even if this fails. */
bool im_reader_read(im_reader *reader, const im_exchange *call, size_t example, im_reading *reading,
                    im_error *err);
/* `"hidden", by the mean of its positions`. The caller frees it. */
char *im_reader_describe(const im_reader *reader);
void im_reader_free(im_reader *reader);
