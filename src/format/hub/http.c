#include "format/hub/http.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "format/hub/authorities.h"

/* The checks expand each call into hundreds of statements. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_REDIRECTS = 10,
    MAX_RETRIES = 5, /* in a row, with nothing gained */
    MAX_BACK_OFF_S = 8,
    MAX_WAIT_S = 300, /* the window of the hub's rate limits */
    DEFAULT_TIMEOUT_S = 30,
    BAR_WIDTH = 20,
};

typedef struct {
    const im_http_request *request;
    CURL *curl;
    int descriptor; /* -1 asks for the headers alone */
    int write_errno;
    curl_off_t written;
    curl_off_t resumed_at;
    curl_off_t repeated; /* of what was written before, by a server that ignores a range */
    curl_off_t next_draw_us;
    bool bar_shown;
    CURLcode code;
    char detail[CURL_ERROR_SIZE];
} transfer;

void im_http_reply_free(im_http_reply *reply)
{
    free(reply->redirect);
    free(reply->etag);
    free(reply->commit);
    free(reply->reason);
    *reply = (im_http_reply){0};
}

/* As in https://host:443, or NULL. */
static char *origin_of(const char *url)
{
    char *scheme = NULL;
    char *host = NULL;
    char *port = NULL;
    CURLU *parts = curl_url();
    bool ok = parts && !curl_url_set(parts, CURLUPART_URL, url, 0)
           && !curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0)
           && !curl_url_get(parts, CURLUPART_HOST, &host, 0)
           && !curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    char *origin = ok ? im_str_format("%s://%s:%s", scheme, host, port) : NULL;
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return origin;
}

static bool same_origin(const char *a, const char *b)
{
    char *first = origin_of(a);
    char *second = origin_of(b);
    bool same = first && second && strcasecmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

static long status_of(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_data(char *data, size_t one, size_t size, void *context)
{
    transfer *job = context;
    if (status_of(job->curl) / 100 != 2) {
        return one * size;
    }
    curl_off_t known = status_of(job->curl) == 206 ? 0 : job->resumed_at - job->repeated;
    size_t skipped = IM_MIN(size, (size_t)known);
    job->repeated += (curl_off_t)skipped;
    if (!im_file_write_all(job->descriptor, data + skipped, size - skipped)) {
        job->write_errno = errno;
        return 0;
    }
    job->written += (curl_off_t)(size - skipped);
    return size;
}

static int on_progress(void *context, curl_off_t expected, curl_off_t received,
                       curl_off_t to_send __attribute__((unused)),
                       curl_off_t sent __attribute__((unused)))
{
    transfer *job = context;
    curl_off_t elapsed_us = 0;
    curl_easy_getinfo(job->curl, CURLINFO_TOTAL_TIME_T, &elapsed_us);
    if (!job->written || elapsed_us < job->next_draw_us) {
        return 0;
    }
    job->next_draw_us = elapsed_us + 100000;
    job->bar_shown = true;
    im_buffer line = {0};
    im_str_add_printable(&line, job->request->label);
    /* A line that wraps could not be redrawn. */
    fprintf(stderr, "\r\033[K%.28s ", im_buffer_text(&line));
    im_buffer_free(&line);
    double total = (double)job->resumed_at + (double)expected;
    if (expected > 0) {
        int filled = (int)(BAR_WIDTH * IM_MIN((double)job->written / total, 1));
        fprintf(stderr, "[%-*.*s] %s of ", BAR_WIDTH, filled, "####################",
                im_units_bytes((double)job->written).text);
    }
    fprintf(stderr, "%s, %s/s", im_units_bytes(expected > 0 ? total : (double)job->written).text,
            im_units_bytes((double)received * 1e6 / (double)IM_MAX(elapsed_us, 1)).text);
    return 0;
}

static void trust_authorities(CURL *curl)
{
    char *file = im_authorities_file(curl_version_info(CURLVERSION_NOW)->cainfo);
    const char *folder = im_env("SSL_CERT_DIR", NULL);
    if (file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, file);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, file);
    }
    if (folder) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, folder);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, folder);
    }
    free(file);
}

static void configure(transfer *job)
{
    CURL *curl = job->curl;
    bool head = job->descriptor < 0;
    const char *limit = im_env(head ? "HF_HUB_ETAG_TIMEOUT" : "HF_HUB_DOWNLOAD_TIMEOUT", NULL);
    long timeout_s = limit ? strtol(limit, NULL, 10) : 0;
    timeout_s = timeout_s > 0 ? timeout_s : DEFAULT_TIMEOUT_S;
    bool secure = strncasecmp(job->request->url, "https:", 6) == 0;
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "infermeter/" IM_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, job->detail);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)head);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout_s);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, job);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, (long)(head || !isatty(STDERR_FILENO)));
    trust_authorities(curl);
}

static char *header_of(CURL *curl, const char *name)
{
    struct curl_header *header = NULL;
    if (curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK) {
        return NULL;
    }
    const char *value = header->value + (im_str_starts(header->value, "W/") ? 2 : 0);
    value += *value == '"';
    return im_str_copy_n(value, strcspn(value, "\""));
}

static void read_reply(CURL *curl, im_http_reply *reply)
{
    char *redirect = NULL;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    char *linked = header_of(curl, "X-Linked-Etag");
    im_http_reply_free(reply);
    *reply = (im_http_reply){.status = status_of(curl),
                             .redirect = im_str_copy(redirect),
                             .etag = linked ? linked : header_of(curl, "ETag"),
                             .commit = header_of(curl, "X-Repo-Commit"),
                             .reason = header_of(curl, "X-Error-Code")};
}

static bool explain(const transfer *job, im_error *err)
{
    const char *detail = *job->detail ? job->detail : curl_easy_strerror(job->code);
    switch (job->code) {
    case CURLE_WRITE_ERROR:
        return im_fail(err, "cannot store it: %s; free some space", strerror(job->write_errno));
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return im_fail(err, "%s; set SSL_CERT_FILE to the certificates to trust", detail);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return im_fail(err, "%s; only HTTP is spoken, and HTTPS is never left for it", detail);
    default: return im_fail(err, "%s; check the connection and any proxy variables", detail);
    }
}

/* Redirects are followed here and not by libcurl, so that the token's reach is plain to see. */
static bool exchange(transfer *job, im_http_reply *reply, im_error *err)
{
    const im_http_request *request = job->request;
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
        const char *url = hop ? reply->redirect : request->url;
        bool at_home = hop == 0 || same_origin(url, request->url);
        if (!at_home && job->descriptor < 0) {
            return true;
        }
        char *line =
            im_str_format("Authorization: Bearer %s", request->token ? request->token : "");
        struct curl_slist *headers =
            at_home && request->token ? curl_slist_append(NULL, line) : NULL;
        curl_easy_setopt(job->curl, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(job->curl, CURLOPT_URL, url);
        job->next_draw_us = 0;
        job->code = curl_easy_perform(job->curl);
        curl_slist_free_all(headers);
        free(line);
        if (job->code != CURLE_OK) {
            return explain(job, err);
        }
        read_reply(job->curl, reply);
        if (!reply->redirect) {
            return true;
        }
    }
    return im_fail(err, "the server redirects without end; try again later");
}

/* Once a part has come, a connection that cannot be made again counts too. */
static bool broke_off(const transfer *job)
{
    CURLcode code = job->code;
    return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_HTTP2_STREAM
        || (job->written
            && (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_GOT_NOTHING
                || code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST));
}

static bool is_busy(long status)
{
    return status == 408 || status == 429 || status / 100 == 5;
}

/* The hub tells when its limit ends as in `RateLimit: "api";r=0;t=55`. */
static long seconds_to_wait(CURL *curl, int failures)
{
    struct curl_header *header = NULL;
    curl_off_t asked = 0;
    if (curl_easy_header(curl, "RateLimit", 0, CURLH_HEADER, -1, &header) == CURLHE_OK
        && strstr(header->value, ";r=0;t=")) {
        return strtol(strstr(header->value, ";t=") + strlen(";t="), NULL, 10);
    }
    if (curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
        curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
        return (long)asked;
    }
    return IM_MIN(1L << failures, MAX_BACK_OFF_S);
}

static void clear_bar(transfer *job)
{
    if (job->bar_shown) {
        fputs("\r\033[K", stderr);
    }
    job->bar_shown = false;
}

/* False if the server wants a longer wait than anyone would sit through. */
static bool await_server(transfer *job, long status, int failures)
{
    long seconds = seconds_to_wait(job->curl, failures);
    if (seconds > 0 && seconds <= MAX_WAIT_S) {
        clear_bar(job);
        fprintf(stderr, "the server answered %ld; trying again in %ld s\n", status, seconds);
        sleep((unsigned)seconds);
    }
    return seconds <= MAX_WAIT_S;
}

static void ask_for_the_rest(transfer *job)
{
    char range[32];
    snprintf(range, sizeof range, "%" CURL_FORMAT_CURL_OFF_T "-", job->written);
    curl_easy_setopt(job->curl, CURLOPT_RANGE, job->written ? range : NULL);
    job->resumed_at = job->written;
    job->repeated = 0;
}

static bool persevere(transfer *job, im_http_reply *reply, im_error *err)
{
    for (int failures = 0;; ask_for_the_rest(job)) {
        bool ok = exchange(job, reply, err);
        if (job->request->once || !(ok ? is_busy(reply->status) : broke_off(job))) {
            return ok;
        }
        if (job->written > job->resumed_at) {
            failures = 0;
            continue;
        }
        if (failures == MAX_RETRIES || (ok && !await_server(job, reply->status, failures))) {
            return ok;
        }
        failures++;
        sleep(ok ? 0 : 1);
    }
}

static bool perform(const im_http_request *request, int descriptor, im_http_reply *reply,
                    im_error *err)
{
    transfer job = {.request = request, .curl = curl_easy_init(), .descriptor = descriptor};
    if (!job.curl) {
        return im_fail(err, "libcurl did not start");
    }
    configure(&job);
    bool ok = persevere(&job, reply, err);
    clear_bar(&job);
    curl_easy_cleanup(job.curl);
    return ok;
}

bool im_http_head(const im_http_request *request, im_http_reply *reply, im_error *err)
{
    *reply = (im_http_reply){0};
    return perform(request, -1, reply, err);
}

bool im_http_get(const im_http_request *request, int descriptor, im_error *err)
{
    im_http_reply reply = {0};
    bool ok = perform(request, descriptor, &reply, err)
           && (reply.status / 100 == 2
               || im_fail(err, "the server answered %ld; try again later", reply.status));
    im_http_reply_free(&reply);
    return ok;
}

bool im_http_get_json(const im_http_request *request, im_http_reply *reply, json_t **json,
                      im_error *err)
{
    int descriptor = -1;
    im_file body = {0};
    *reply = (im_http_reply){0};
    bool ok = im_file_scratch(&descriptor, err) && perform(request, descriptor, reply, err)
           && im_file_map_descriptor(descriptor, &body, err);
    *json = ok ? json_loadb((const char *)body.bytes.data, body.bytes.size, 0, NULL) : NULL;
    im_file_unmap(&body);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return ok;
}

void im_http_add_escaped(im_buffer *url, const char *text, bool keep_slashes)
{
    for (; *text; text++) {
        if (strchr(IM_LETTERS_AND_DIGITS "-._~", *text) || (keep_slashes && *text == '/')) {
            im_buffer_putc(url, *text);
        } else {
            im_buffer_printf(url, "%%%02X", (unsigned char)*text);
        }
    }
}

char *im_http_unescape(const char *text, size_t length)
{
    char *plain = length ? curl_easy_unescape(NULL, text, (int)length, NULL) : NULL;
    char *copy = im_str_copy(plain ? plain : "");
    curl_free(plain);
    return copy;
}
