/* The formats of models, and how a target's is found. */
#pragma once

#include "format/format.h"

/* NULL past the last. */
const im_format *im_format_at(size_t index);
/* By its name alone; NULL for none. */
const im_format *im_format_by_name(const char *target);
/* By the names in a folder, as a format's `pick`; NULL for none. */
const im_format *im_format_of_folder(const json_t *names, json_t *picked);
/* By its name and its content. A file that we do not take is refused as what it is. */
bool im_format_find(const char *target, const im_format **format, im_error *err);

/* Close it even if this fails. */
bool im_model_file_open(const im_format *format, const char *target, im_model_file *file,
                        im_error *err);
/* Fails if one of its files has been written to or replaced since. */
bool im_model_file_check(const im_model_file *file, im_error *err);
void im_model_file_close(im_model_file *file);

/* As a format's list_companions, for a file that need not be a model. */
bool im_format_list_companions(const char *path, json_t *places, im_error *err);
