/* What git says of a folder. */
#pragma once

#include "base/json.h"

/* The full hash of the commit that is checked out there; null outside a repository, or without
 * git. */
json_t *im_git_commit(const char *folder);
