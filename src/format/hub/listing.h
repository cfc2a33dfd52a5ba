/* The paths of the files in a repository or a folder, as an array, and the models among them. */
#pragma once

#include "base/json.h"

/* Appends those of a folder on this machine, relative to it. */
void im_listing_add_folder(const char *folder, json_t *files);

/* A path with * or ?, which match as they do in a shell. */
bool im_listing_is_pattern(const char *path);
/* Appends the models that match, and fails if none does. */
bool im_listing_match(const json_t *files, const char *pattern, json_t *models, im_error *err);

/* Finds the one model that a folder of the listing is or holds; "" is the whole. `model` is its
 * path, which the caller frees. `needed` gains its files, but not the companions that only its
 * content names. Several models are refused with a list of them. */
bool im_listing_choose(const json_t *files, const char *folder, char **model, json_t *needed,
                       im_error *err);
/* Appends the files at or below a path. */
void im_listing_add_below(const json_t *files, const char *path, json_t *found);
