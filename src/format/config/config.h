/* The config.json that stands beside a model, as transformers and timm write it. */
#pragma once

#include "format/format.h"

/* config.json, then those that may go with it, up to a NULL. */
extern const char *const im_config_files[];

/* Where to look for a model's: its own folder, and the one above if its own is named for its
 * format, which may be NULL. Each is empty or ends in a slash. The caller frees the array. */
json_t *im_config_folders(const char *path, const im_format *format);

/* Its object, with that of preprocessor_config.json under "preprocessor". NULL if there is none,
 * or it is some other program's. The caller frees it. */
json_t *im_config_load(const char *path, const im_format *format);
