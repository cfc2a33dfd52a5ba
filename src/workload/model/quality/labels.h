/* --labels: gives each row its right answer. */
#pragma once

#include "quality/judge.h"
#include "workload/model/quality/dataset.h"

typedef struct {
    im_answer_key *items; /* one for each row */
    size_t count;
} im_labels;

/* A file is read once, since it may be a pipe, and what it holds is kept in the spec. */
bool im_labels_read(im_spec *spec, im_error *err);

/* Fails unless every row has a label that the model could give. Names of classes are looked up in
 * `config`, the model's config.json, which may be NULL. Free them even if this fails. */
bool im_labels_match(const im_dataset *data, const im_model *model, const json_t *config,
                     im_labels *labels, im_error *err);
void im_labels_free(im_labels *labels);
