/* Several runs as one result. Its "sources" keep what each run said of itself, and each group's
 * "source" is an index into them. */
#pragma once

#include "result/result.h"

/* Moves the groups of `other`, which was read from `file`, into `merged`, which starts as zeros. A
 * case whose name is taken gets the file's name after its own. */
void im_result_merge(im_result *merged, im_result *other, const char *file);

/* The next run in a result, as a view that borrows from it and is not freed. `next` starts at 0.
 * A result that was not merged is its own only part. */
bool im_result_next_part(const im_result *result, size_t *next, im_result *part);
/* The file that a part came from, or NULL. */
const char *im_result_part_file(const im_result *part);

/* An object with every case's name as a key. */
json_t *im_result_names(const im_result *result);
