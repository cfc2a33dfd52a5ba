/* The hub's client may keep a model and its data in different folders of its store of blobs, with
 * links to them. Runtimes follow the links, and refuse data from outside the model's real folder.
 */
#pragma once

#include "format/format.h"

/* If that is so of this model, replaces the path with one where its files are together, as hard
 * links in the repository's part of the cache. */
bool im_hub_gather(const im_model_file *file, char **path, im_error *err);
