/* Input sets on disk: reads files and folders of tensors, and writes folders that read back. */
#pragma once

#include "inputs/given.h"

bool im_given_load_file(im_given *given, size_t input, const char *path, im_data *data,
                        im_error *err);
bool im_given_load_sets(im_given *given, im_error *err);
/* Appends a set, even if this fails, with copies of tensors such as the request's `supplied`. */
bool im_given_add_supplied(im_given *given, const im_tensors *tensors, im_error *err);
/* Adds a port for each array of the request's first set. */
bool im_given_imply_from_set(im_given *given, im_error *err);

/* Writes set number `set` of `count` so that --inputs reads the folder back: as NAME.npy, or
 * NAME.pb for what NumPy cannot hold, and in a folder set_N each when there are several. */
bool im_inputs_save(const char *folder, const im_tensors *tensors, size_t set, size_t count,
                    im_error *err);
/* Where that puts the set. The caller frees it. */
char *im_inputs_set_folder(const char *folder, size_t set, size_t count);
