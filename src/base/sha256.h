/* SHA-256 as lower-case hexadecimal. Workers do not call it, which keeps OpenSSL out of them. */
#pragma once

#include "base/memory.h"

typedef struct {
    char hex[65];
} im_sha256;

im_sha256 im_sha256_bytes(im_bytes bytes);
/* Hashes the files' contents one after another, in bounded memory, and adds up their sizes. A
 * folder stands for what it holds, hidden files apart, in order of name. */
bool im_sha256_files(const char *const *paths, size_t count, im_sha256 *hash, uint64_t *bytes,
                     im_error *err);
