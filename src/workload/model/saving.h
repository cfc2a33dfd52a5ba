/* --save-inputs and --save-outputs: write the tensors exactly as a model gets and gives them. */
#pragma once

#include "workload/model/quality/caller.h"

extern const im_option_set im_saving_options;

/* Makes the folders that were asked for, so that a bad one is refused before anything is timed. */
bool im_saving_check(const im_spec *spec, im_error *err);

/* Appends a name, unless it is empty, as one folder. */
void im_saving_add_folder(im_buffer *path, const char *name);

/* `group` and `model` name folders within the user's; either may be empty. What an earlier stage
 * of the job feeds to the model is fetched from a worker of its own. */
bool im_saving_write(const im_feeding *feeding, const im_job *job, const im_limits *limits,
                     const char *group, const char *model, im_error *err);

/* Calls the case on all its data, if that was asked for, and writes each call's outputs. */
bool im_saving_outputs(im_caller *caller, const im_group *group, const im_case *record,
                       im_error *err);
