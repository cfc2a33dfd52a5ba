/* All of one model's data as a series of calls, which are made when they are asked for. */
#pragma once

#include "workload/model/feed.h"

typedef struct {
    im_feeding *maker; /* of the inputs, which may be lent to other models */
    size_t row_count, call_count;
    size_t *starts; /* for each call, and past the last, how many rows come before it */
    bool own;       /* the user gave it */
    bool generated; /* it is noise, in part at least */
} im_dataset;

/* Needs only the feeding's choice; to make a call needs its sets too. */
im_dataset im_dataset_of(im_feeding *maker);
void im_dataset_free(im_dataset *data);
/* Whether both have the same rows in the same calls. */
bool im_dataset_same(const im_dataset *a, const im_dataset *b);

size_t im_dataset_rows_in(const im_dataset *data, size_t call);
/* Along a call's first axis: its rows, and then repetitions of the last. */
size_t im_dataset_examples_in(const im_dataset *data, size_t call);
size_t im_dataset_row(const im_dataset *data, size_t call, size_t example);

/* The maker's inputs for a call. Free them even if this fails. */
bool im_dataset_make(const im_dataset *data, size_t call, im_tensors *tensors, im_error *err);
/* The same with one row in every place. Only a feed that has `rows` can do it. */
bool im_dataset_make_alone(const im_dataset *data, size_t row, im_tensors *tensors, im_error *err);

/* The caller frees these. The first takes a dataset, as quality/scores.h would have it. */
char *im_dataset_name_row(const void *data, size_t row);
char *im_dataset_name(const im_dataset *data);
