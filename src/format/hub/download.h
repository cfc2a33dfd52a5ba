/* Downloads a file whose hash is known. It appears whole and right, or not at all. */
#pragma once

#include "format/hub/http.h"

/* `hash` is a SHA-256 or Git's name for the blob, in hexadecimal. Anything else, such as a mirror's
 * own kind of ETag, cannot be checked. The file's folder is made if need be. */
bool im_download_request(const im_http_request *request, const char *hash, const char *path,
                         im_error *err);

/* The same for a plain URL. Messages name it. */
bool im_download(const char *url, const char *sha256, const char *path, im_error *err);
