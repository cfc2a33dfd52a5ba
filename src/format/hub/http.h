/* HTTP through libcurl, with the usual CA and proxy variables. Workers do not call src/hub. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

#define IM_LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef struct {
    const char *url;
    /* Sent only to the scheme, host and port of `url`, wherever redirects lead. May be NULL. */
    const char *token;
    const char *label; /* for the progress bar, which a terminal gets on standard error */
    bool once;         /* otherwise a busy or failing server is asked again, after a wait */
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
/* Any status is a success. `json` is NULL unless that is what the body holds. */
bool im_http_get_json(const im_http_request *request, im_http_reply *reply, json_t **json,
                      im_error *err);
void im_http_reply_free(im_http_reply *reply);

/* To and from the form that a URL has. The caller frees the text. */
void im_http_add_escaped(im_buffer *url, const char *text, bool keep_slashes);
char *im_http_unescape(const char *text, size_t length);
