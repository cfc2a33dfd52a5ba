/* One repository at one revision, in the cache that the hub's own client uses.
 *
 * A branch stands for the commit that the cache has noted for it, until im_snapshot_advance moves
 * it. That is what keeps the files of a run to one commit while the hub moves on. */
#pragma once

#include "base/json.h"
#include "format/hub/address.h"

typedef struct {
    const im_hub_address *address; /* borrowed */
    char *folder;                  /* the repository's */
    char *commit;                  /* NULL while the cache has noted none */
    bool pinned;                   /* it was named, or a file of it has been handed out */
    bool missed;                   /* the last path that was asked for may be a folder's */
    bool troubled;                 /* an optional file may exist, but the hub did not send it */
} im_snapshot;

im_snapshot im_snapshot_open(const im_hub_address *address);
void im_snapshot_close(im_snapshot *at);

/* Where the file or folder is, or would be; NULL with no commit. The caller frees it. */
char *im_snapshot_path(const im_snapshot *at, const char *file);
/* Downloads the file unless the cache has it. */
bool im_snapshot_fetch(im_snapshot *at, const char *file, im_error *err);
/* The same for a file that a pinned snapshot need not have. Its absence is remembered. */
bool im_snapshot_try(im_snapshot *at, const char *file);
/* Appends the paths of all its files. If the hub cannot be asked, those in the cache serve. */
bool im_snapshot_list(im_snapshot *at, json_t *files, im_error *err);

/* Unless the cache has the address's file, notes the commit that its branch is at now. A hub that
 * does not answer leaves all as it was. */
void im_snapshot_advance(im_snapshot *at);
