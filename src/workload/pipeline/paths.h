/* Where a manifest's files are. With `may_be_a_name`, the text may also name a tokenizer. */
#pragma once

#include "base/json.h"

/* Where a model, a tokenizer or a file is, seen from `folder`. The caller frees it. */
char *im_pipeline_locate(const char *folder, const char *typed, bool may_be_a_name);
/* Rewrites a path that holds in `folder`, if the value is one, so that it holds in `new_folder`. */
void im_pipeline_move_path(json_t *value, const char *folder, const char *new_folder,
                           bool may_be_a_name);
