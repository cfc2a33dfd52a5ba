/* Files and models of the Hugging Face hub, kept in the cache that its own client uses. The paths
 * that these give are the caller's to free, and messages name the address. */
#pragma once

#include "base/json.h"
#include "format/hub/address.h"

/* The file's path in the cache. The network is used only when the file is not there. A model's
 * companion files come with it, from the same commit. */
bool im_hub_fetch(const char *url, char **path, im_error *err);
/* The same for a file on the main branch of a model's repository. */
bool im_hub_file(const char *repo, const char *file, char **path, im_error *err);
/* The same for a file, or for a folder with all that it holds. */
bool im_hub_fetch_tree(const char *url, char **path, im_error *err);

/* Where on this machine the model is that the user typed. A repository or a folder, here or on the
 * hub, gives itself if it is a model, or else the one model that it holds. From the hub, a model
 * comes with its config.json and the like. Any other text gives itself. */
bool im_hub_locate_model(const char *typed, char **path, im_error *err);

/* Before a run fetches anything: brings up to date each branch from which the addresses anywhere in
 * the JSON will need a download. All that is fetched afterwards comes from those commits. */
void im_hub_advance(const json_t *json);
/* In an array of targets, replaces each pattern with the models that match it, and each link with
 * its hf:// address. */
bool im_hub_expand(json_t *targets, im_error *err);
