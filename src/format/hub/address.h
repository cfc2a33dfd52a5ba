/* Places on the hub, written as its own client writes them, or as a browser shows them. */
#pragma once

#include "base/error.h"

/* It owns its texts, and has been checked: none can lead out of the cache. */
typedef struct {
    const char *kind; /* "models", "datasets" or "spaces" */
    char *repo;       /* org/name, or an old name such as gpt2 */
    char *revision;   /* a branch, tag or commit; NULL is main */
    char *path;       /* inside the repository; empty for the whole of it */
} im_hub_address;

/* Whether it starts with hf://, or is a link to the hub. */
bool im_hub_is_url(const char *text);

/* Takes hf://[KIND/]ORG/NAME[@REVISION][/PATH], or a link. Free the address even if this fails. */
bool im_hub_address_parse(const char *url, im_hub_address *address, im_error *err);
/* A model's file on its main branch. */
bool im_hub_address_make(const char *repo, const char *path, im_hub_address *address,
                         im_error *err);
/* The other reading of an address whose path has an @: as PATH@REVISION. False if there is none. */
bool im_hub_address_split(const im_hub_address *address, im_hub_address *other);
/* With `path` for its own, in the form that starts with hf://. The caller frees it. */
char *im_hub_address_print(const im_hub_address *address, const char *path);
void im_hub_address_free(im_hub_address *address);

/* Whether the path can only name something below the folder that it is joined to. */
bool im_hub_stays_inside(const char *path);
