/* Calls one case's model on any inputs, untimed, in a worker of its own. */
#pragma once

#include "workload/model/quality/dataset.h"

/* It must stay where it is once it is open. */
typedef struct {
    const im_dataset *data;
    const im_feeding *feeding;
    im_job job; /* the model's stage alone */
    im_input_sets sets;
    im_throwaway worker;
} im_caller;

/* `data` is that of the feeding's maker. Nothing is loaded before the first binding. */
void im_caller_open(im_caller *caller, const im_job *job, const im_feeding *feeding,
                    const im_dataset *data, const im_limits *limits);
/* Hands the worker its copies of these sets of the maker's, which it keeps as `sets`. */
bool im_caller_bind(im_caller *caller, const im_tensors *sets, size_t count, im_error *err);
/* On one of those. The caller frees the outputs, unless it passes NULL to do without. */
bool im_caller_call(im_caller *caller, size_t set, im_tensors *outputs, im_error *err);
/* Makes one call of the data, binds it and calls. */
bool im_caller_run(im_caller *caller, size_t call, im_tensors *outputs, im_error *err);
/* After that call failed with `err`: finds the row that it fails on, and puts it in the message. */
void im_caller_blame(im_caller *caller, size_t call, im_error *err);
void im_caller_close(im_caller *caller);
