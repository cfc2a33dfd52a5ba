/* Several runs as one result. Its "sources" keep what each run said of itself, and each group's
 * "source" is an index into them. */
#pragma once

#include "result/result.h"

/* Moves the groups of `other`, which was read from `file`, into `merged`, which starts as zeros. A
 * case whose name is taken gets the file's name after its own. `taken` is an object that starts
 * empty, and goes from one call to the next. */
void im_result_merge(im_result *merged, im_result *other, const char *file, json_t *taken);

/* The next run in a result, as a view that borrows from it and is not freed. `next` starts at 0.
 * A result that was not merged is its own only part. */
bool im_result_next_part(const im_result *result, size_t *next, im_result *part);
/* The file that a part came from, or NULL. */
const char *im_result_part_file(const im_result *part);
/* The name that a case of the part had before it was merged. The caller frees it. */
char *im_result_own_name(const im_result *part, const im_case *record);

/* An object with every case's name as a key. */
json_t *im_result_names(const im_result *result);
