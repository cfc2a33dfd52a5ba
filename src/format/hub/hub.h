/* Files of the Hugging Face hub, kept in the cache that its own client uses. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *repo;     /* org/name, or an old name such as gpt2 */
    const char *file;     /* inside the repository */
    const char *revision; /* a branch, tag or commit; NULL is main */
} im_hub_address;

/* The file's path in the cache, which the caller frees. The network is used only when the file is
 * not there. Messages name the repository and the file. */
bool im_hub_file(im_hub_address address, char **path, im_error *err);

bool im_hub_is_url(const char *text);
/* The same for hf://org/repo/path[@revision]. A model's companion files come with it, from
 * the same commit. */
bool im_hub_fetch(const char *url, char **path, im_error *err);
