/* When the first choice fails, tries others in a fixed order, one change at a time.
 *
 * Inputs nearest the failing node are changed first. A change that gets the model further is kept,
 * and the search starts over from it, so that several faults can be mended in turn. */
#pragma once

#include "inputs/inputs.h"

/* Runs the model once. False leaves the runtime's message, or an empty one to end the search. */
typedef bool im_input_trial(void *context, const im_tensors *tensors, im_error *err);

/* After a choice has failed to run with the message in `err`, looks for one that runs and adopts
 * it. Failing that, says which input is the likely cause, what was tried and what to pass. */
bool im_inputs_search(im_inputs *inputs, im_input_trial *trial, void *context, im_error *err);

/* Whether the present choice is one that a search found. */
bool im_inputs_searched(const im_inputs *inputs);
