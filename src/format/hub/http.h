/* HTTP through libcurl, with the usual CA and proxy variables. Workers do not call src/hub. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *url;
    /* Sent only to the scheme, host and port of `url`, wherever redirects lead. May be NULL. */
    const char *token;
    const char *label; /* for the progress bar, which a terminal gets on standard error */
} im_http_request;

/* The texts are NULL where the header is absent. */
typedef struct {
    long status;
    char *redirect; /* absolute */
    char *etag;     /* X-Linked-Etag, else ETag, without quotes */
    char *commit;   /* X-Repo-Commit */
    char *reason;   /* X-Error-Code */
} im_http_reply;

/* Follows redirects until one leaves the origin. Any status is a success. */
bool im_http_head(const im_http_request *request, im_http_reply *reply, im_error *err);
/* Writes the body to an empty file, resuming a transfer that breaks off. */
bool im_http_get(const im_http_request *request, int descriptor, im_error *err);
void im_http_reply_free(im_http_reply *reply);
