/* The hub's cache holds links to blobs, which may lie in different folders. Runtimes refuse data
 * from outside the model's real folder, and some from outside the link's. */
#pragma once

#include "format/format.h"

/* If the model has data apart, replaces the path with one where its files are together, as hard
 * links in the repository's part of the cache. */
bool im_hub_gather(const im_model_file *file, char **path, im_error *err);
