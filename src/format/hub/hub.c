#include "format/hub/hub.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/str.h"
#include "format/hub/download.h"
#include "format/hub/settings.h"
#include "format/registry.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum {
    COMMIT_DIGITS = 40
};

static const char scheme[] = "hf://";

/* One repository at one revision. */
typedef struct {
    const char *repo;
    char *folder;
    char *revision; /* becomes the commit once a file is found, so that later files match it */
} snapshot;

static bool consists_of(const char *text, const char *allowed)
{
    return text && *text && text[strspn(text, allowed)] == '\0';
}

static bool is_commit(const char *text)
{
    return consists_of(text, "0123456789abcdef") && strlen(text) == COMMIT_DIGITS;
}

/* Whether the path can only name something below the folder that it is joined to. */
static bool stays_inside(const char *path)
{
    char *framed = im_str_format("/%s/", path);
    bool inside = !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
    free(framed);
    return inside && !strchr(path, '\\');
}

static bool open_snapshot(im_hub_address address, snapshot *at, im_error *err)
{
    const char *revision = address.revision ? address.revision : "main";
    const char *slash = strchr(address.repo, '/');
    if (!consists_of(address.repo, LETTERS_AND_DIGITS "-_./") || !stays_inside(address.repo)
        || slash != strrchr(address.repo, '/') || strstr(address.repo, "--")) {
        return im_fail(err, "is not the name of a repository, which looks like org/name");
    }
    if (!stays_inside(revision)) {
        return im_fail(err, "\"%s\" is not a revision; give a branch, tag or commit", revision);
    }
    char *cache = im_hub_cache_folder();
    int owner = slash ? (int)(slash - address.repo) : 0;
    *at = (snapshot){.repo = address.repo,
                     .folder = im_str_format("%s/models--%.*s%s%s", cache, owner, address.repo,
                                             slash ? "--" : "", slash ? slash + 1 : address.repo),
                     .revision = im_str_copy(revision)};
    free(cache);
    return true;
}

static void close_snapshot(snapshot *at)
{
    free(at->folder);
    free(at->revision);
}

static char *pointer_path(const snapshot *at, const char *commit, const char *file)
{
    return im_str_format("%s/snapshots/%s/%s", at->folder, commit, file);
}

static char *ref_path(const snapshot *at)
{
    return im_str_format("%s/refs/%s", at->folder, at->revision);
}

/* The commit under which the cache has the file, or NULL. */
static char *cached_commit(const snapshot *at, const char *file)
{
    char *commit =
        is_commit(at->revision) ? im_str_copy(at->revision) : im_hub_word_in_file(ref_path(at));
    char *pointer = is_commit(commit) ? pointer_path(at, commit, file) : NULL;
    if (!pointer || !im_file_exists(pointer)) {
        free(commit);
        commit = NULL;
    }
    free(pointer);
    return commit;
}

static void add_escaped(im_buffer *url, const char *text, bool keep_slashes)
{
    for (; *text; text++) {
        if (strchr(LETTERS_AND_DIGITS "-._~", *text) || (keep_slashes && *text == '/')) {
            im_buffer_putc(url, *text);
        } else {
            im_buffer_printf(url, "%%%02X", (unsigned char)*text);
        }
    }
}

static char *url_of(const snapshot *at, const char *file)
{
    const char *endpoint = im_env("HF_ENDPOINT", NULL);
    im_buffer url = {0};
    endpoint = endpoint ? endpoint : "https://huggingface.co";
    im_buffer_printf(&url, "%s%s%s%s/resolve/", strstr(endpoint, "://") ? "" : "https://", endpoint,
                     im_str_ends(endpoint, "/") ? "" : "/", at->repo);
    add_escaped(&url, at->revision, false);
    im_buffer_putc(&url, '/');
    add_escaped(&url, file, true);
    return im_buffer_take(&url);
}

static bool check_reply(const im_http_reply *reply, const snapshot *at, im_error *err)
{
    if (im_str_equal(reply->reason, "RevisionNotFound")) {
        return im_fail(err, "there is no revision \"%s\"; check its name", at->revision);
    }
    if (im_str_equal(reply->reason, "EntryNotFound")) {
        return im_fail(err, "the repository has no such file; check its list of files");
    }
    if (im_str_equal(reply->reason, "GatedRepo")) {
        return im_fail(err, "the repository is gated; accept its terms and set HF_TOKEN");
    }
    if (reply->status == 401 || reply->status == 403 || reply->status == 404) {
        return im_fail(err,
                       "not found on the hub (%ld); check the name, or set HF_TOKEN if it is "
                       "private",
                       reply->status);
    }
    if (reply->status >= 400) {
        return im_fail(err, "the hub answered %ld; try again later", reply->status);
    }
    /* Both become file names. */
    return (is_commit(reply->commit) && consists_of(reply->etag, LETTERS_AND_DIGITS "-_"))
        || im_fail(err, "the answer names no usable commit and ETag, so it is not a hub's; check "
                        "HF_ENDPOINT and any proxy");
}

static bool make_parent(const char *path, im_error *err)
{
    char *folder = im_path_folder(path);
    bool ok = im_file_make_folders(folder, err);
    free(folder);
    return ok;
}

static bool link_blob(const char *pointer, const char *file, const char *etag, const char *blob,
                      im_error *err)
{
    im_buffer target = {0};
    for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
        im_buffer_puts(&target, "../");
    }
    im_buffer_printf(&target, "../../blobs/%s", etag);
    bool ok = make_parent(pointer, err);
    if (ok && !im_file_exists(pointer)) {
        unlink(pointer); /* a link whose blob was deleted */
        /* Where there are no links, the snapshot holds the file itself. */
        ok = symlink(im_buffer_text(&target), pointer) == 0 || errno == EEXIST
          || rename(blob, pointer) == 0
          || im_fail(err, "cannot make %s: %s; set HF_HOME elsewhere", pointer, strerror(errno));
    }
    im_buffer_free(&target);
    return ok;
}

static bool store(const snapshot *at, const char *file, const im_http_request *request,
                  const im_http_reply *reply, im_error *err)
{
    char *blob = im_str_format("%s/blobs/%s", at->folder, reply->etag);
    char *pointer = pointer_path(at, reply->commit, file);
    char *ref = ref_path(at);
    im_bytes commit = {(const uint8_t *)reply->commit, COMMIT_DIGITS};
    bool ok =
        (im_file_exists(blob) || im_download_request(request, reply->etag, blob, err))
        && link_blob(pointer, file, reply->etag, blob, err)
        && (is_commit(at->revision) || (make_parent(ref, err) && im_file_write(ref, commit, err)));
    free(blob);
    free(pointer);
    free(ref);
    return ok;
}

static bool download(const snapshot *at, const char *file, char **commit, im_error *err)
{
    if (im_hub_is_offline()) {
        return im_fail(err, "is not in the cache, and HF_HUB_OFFLINE forbids a download; unset it");
    }
    char *url = url_of(at, file);
    char *token = im_hub_token();
    im_http_request request = {url, token, im_path_name(file)};
    im_http_reply reply = {0};
    bool ok = im_http_head(&request, &reply, err) && check_reply(&reply, at, err)
           && store(at, file, &request, &reply, err);
    *commit = ok ? im_str_copy(reply.commit) : NULL;
    im_http_reply_free(&reply);
    free(token);
    free(url);
    return ok;
}

static bool fetch(snapshot *at, const char *file, char **path, im_error *err)
{
    if (!stays_inside(file)) {
        return im_fail(err, "the path must stay inside the repository, with no . or .. in it");
    }
    char *commit = cached_commit(at, file);
    if (!commit && !download(at, file, &commit, err)) {
        return false;
    }
    free(at->revision);
    at->revision = commit;
    *path = pointer_path(at, commit, file);
    return true;
}

bool im_hub_file(im_hub_address address, char **path, im_error *err)
{
    snapshot at = {0};
    *path = NULL;
    bool ok = open_snapshot(address, &at, err) && fetch(&at, address.file, path, err);
    close_snapshot(&at);
    return ok || im_error_context(err, "%s%s/%s", scheme, address.repo, address.file);
}

bool im_hub_is_url(const char *text)
{
    return strncasecmp(text, scheme, strlen(scheme)) == 0;
}

/* Cuts the text up. The revision may also follow the repository, as the hub's own client has it. */
static bool parse_url(char *text, im_hub_address *address, im_error *err)
{
    char *owner_end = strchr(text, '/');
    char *repo_end = owner_end ? strchr(owner_end + 1, '/') : NULL;
    if (!repo_end || !repo_end[1]) {
        return im_fail(err,
                       "names no file; write hf://org/repo/path, with its path in the repository");
    }
    *repo_end = '\0';
    char *mark = strchr(text, '@');
    mark = mark ? mark : strrchr(repo_end + 1, '@');
    if (mark) {
        *mark = '\0';
    }
    *address = (im_hub_address){text, repo_end + 1, mark ? mark + 1 : NULL};
    return true;
}

static bool fetch_companions(snapshot *at, const char *model, const char *path, im_error *err)
{
    json_t *places = json_array();
    char *folder = im_path_folder(model);
    bool ok = im_format_list_companions(path, places, err);
    for (size_t i = 0; ok && i < json_array_size(places); i++) {
        const char *place = json_string_value(json_array_get(places, i));
        char *file = im_path_join(folder, place + (im_str_starts(place, "./") ? 2 : 0));
        char *fetched = NULL;
        ok = fetch(at, file, &fetched, err) || im_error_context(err, "its data, %s", file);
        free(fetched);
        free(file);
    }
    json_decref(places);
    free(folder);
    return ok;
}

bool im_hub_fetch(const char *url, char **path, im_error *err)
{
    char *text = im_str_copy(url + (im_hub_is_url(url) ? strlen(scheme) : 0));
    im_hub_address address = {0};
    snapshot at = {0};
    *path = NULL;
    bool ok = parse_url(text, &address, err) && open_snapshot(address, &at, err)
           && fetch(&at, address.file, path, err)
           && fetch_companions(&at, address.file, *path, err);
    if (!ok) {
        free(*path);
        *path = NULL;
    }
    close_snapshot(&at);
    free(text);
    return ok || im_error_context(err, "%s", url);
}
