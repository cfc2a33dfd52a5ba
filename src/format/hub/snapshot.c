#include "format/hub/snapshot.h"

#include "base/file.h"
#include "base/str.h"
#include "format/hub/download.h"
#include "format/hub/listing.h"
#include "format/hub/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    COMMIT_DIGITS = 40
};

static bool consists_of(const char *text, const char *allowed)
{
    return text && *text && text[strspn(text, allowed)] == '\0';
}

static bool is_commit(const char *text)
{
    return consists_of(text, "0123456789abcdef") && strlen(text) == COMMIT_DIGITS;
}

static const char *revision_of(const im_snapshot *at)
{
    return at->address->revision ? at->address->revision : "main";
}

static char *ref_path(const im_snapshot *at)
{
    return im_str_format("%s/refs/%s", at->folder, revision_of(at));
}

im_snapshot im_snapshot_open(const im_hub_address *address)
{
    char *cache = im_hub_cache_folder();
    const char *repo = address->repo;
    const char *slash = strchr(repo, '/');
    im_snapshot at = {address,
                      im_str_format("%s/%s--%.*s%s%s", cache, address->kind,
                                    slash ? (int)(slash - repo) : 0, repo, slash ? "--" : "",
                                    slash ? slash + 1 : repo),
                      .pinned = is_commit(address->revision)};
    at.commit = at.pinned ? im_str_copy(address->revision) : im_hub_word_in_file(ref_path(&at));
    if (!is_commit(at.commit)) {
        free(at.commit);
        at.commit = NULL;
    }
    free(cache);
    return at;
}

void im_snapshot_close(im_snapshot *at)
{
    free(at->folder);
    free(at->commit);
    *at = (im_snapshot){0};
}

char *im_snapshot_path(const im_snapshot *at, const char *file)
{
    return at->commit
             ? im_str_format("%s/snapshots/%s%s%s", at->folder, at->commit, *file ? "/" : "", file)
             : NULL;
}

static bool has_file(const im_snapshot *at, const char *file)
{
    char *path = im_snapshot_path(at, file);
    bool has = path && im_file_exists(path) && !im_file_is_folder(path);
    free(path);
    return has;
}

static bool make_parent(const char *path, im_error *err)
{
    char *folder = im_path_folder(path);
    bool ok = im_file_make_folders(folder, err);
    free(folder);
    return ok;
}

static bool note_commit(im_snapshot *at, const char *commit, im_error *err)
{
    if (at->pinned || im_str_equal(at->commit, commit)) {
        return true;
    }
    free(at->commit);
    at->commit = im_str_copy(commit);
    char *ref = ref_path(at);
    bool ok = make_parent(ref, err)
           && im_file_write(ref, (im_bytes){(const uint8_t *)commit, COMMIT_DIGITS}, err);
    free(ref);
    return ok;
}

/* Of a file or, with NULL, of the list of them. The caller frees it with free_request. */
static im_http_request request_for(const im_snapshot *at, const char *revision, const char *file)
{
    const im_hub_address *address = at->address;
    char *endpoint = im_hub_endpoint();
    im_buffer url = {0};
    im_buffer_printf(&url, "%s/%s", endpoint, file ? "" : "api/");
    if (!file || !im_str_equal(address->kind, "models")) {
        im_buffer_printf(&url, "%s/", address->kind);
    }
    im_buffer_printf(&url, "%s/%s/", address->repo, file ? "resolve" : "revision");
    im_http_add_escaped(&url, revision, false);
    if (file) {
        im_buffer_putc(&url, '/');
        im_http_add_escaped(&url, file, true);
    }
    free(endpoint);
    return (im_http_request){im_buffer_take(&url), im_hub_token(),
                             .label = file ? im_path_name(file) : address->repo};
}

static void free_request(const im_http_request *request)
{
    free((char *)request->url);
    free((char *)request->token);
}

static bool check_online(im_error *err)
{
    return !im_hub_is_offline()
        || im_fail(err, "is not in the cache, and HF_HUB_OFFLINE forbids a download; unset it");
}

static bool check_reply(const im_http_reply *reply, const char *revision, im_error *err)
{
    if (im_str_equal(reply->reason, "RevisionNotFound")) {
        return im_fail(err, "there is no revision \"%s\"; check its name", revision);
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
    return reply->status < 400
        || im_fail(err, "the hub answered %ld; try again later", reply->status);
}

static bool not_a_hub(im_error *err)
{
    return im_fail(err, "the answer names no usable commit and ETag, so it is not a hub's; check "
                        "HF_ENDPOINT and any proxy");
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

static bool store(im_snapshot *at, const char *file, const im_http_request *request,
                  const im_http_reply *reply, im_error *err)
{
    /* Both become file names. */
    if (!is_commit(reply->commit) || !consists_of(reply->etag, IM_LETTERS_AND_DIGITS "-_")) {
        return not_a_hub(err);
    }
    char *blob = im_str_format("%s/blobs/%s", at->folder, reply->etag);
    bool ok = (im_file_exists(blob) || im_download_request(request, reply->etag, blob, err))
           && note_commit(at, reply->commit, err);
    char *pointer = im_snapshot_path(at, file);
    ok = ok && link_blob(pointer, file, reply->etag, blob, err);
    free(blob);
    free(pointer);
    return ok;
}

/* `status` is that of the hub's answer, or 0 with none. */
static bool download(im_snapshot *at, const char *revision, const char *file, long *status,
                     im_error *err)
{
    const im_http_request request = request_for(at, revision, file);
    im_http_reply reply = {0};
    bool ok = check_online(err) && im_http_head(&request, &reply, err)
           && check_reply(&reply, revision, err) && store(at, file, &request, &reply, err);
    *status = reply.status;
    im_http_reply_free(&reply);
    free_request(&request);
    return ok;
}

bool im_snapshot_fetch(im_snapshot *at, const char *file, im_error *err)
{
    if (!im_hub_stays_inside(file)) {
        return im_fail(err, "the path must stay inside the repository, with no . or .. in it");
    }
    long status = 404;
    char *noted = im_str_copy(at->commit);
    /* A file that the noted commit lacks may have been added to the branch since. */
    bool ok = has_file(at, file) || (noted && download(at, noted, file, &status, err))
           || (!at->pinned && (status == 403 || status == 404)
               && download(at, revision_of(at), file, &status, err));
    at->pinned = at->pinned || ok;
    at->missed = status == 0 || status == 403 || status == 404;
    free(noted);
    return ok;
}

bool im_snapshot_try(im_snapshot *at, const char *file)
{
    im_error ignored;
    long status = 0;
    char *absent = im_str_format("%s/.no_exist/%s/%s", at->folder, at->commit, file);
    bool found = has_file(at, file)
              || (!im_file_exists(absent) && download(at, at->commit, file, &status, &ignored));
    at->troubled |= !found && status && (status < 401 || status > 404);
    if (status == 404 && make_parent(absent, &ignored)) {
        im_file_write(absent, (im_bytes){0}, &ignored);
    }
    free(absent);
    return found;
}

/* The hub's description of the repository, with its commit as "sha". */
static bool ask_about(const im_snapshot *at, const char *revision, bool once, json_t **about,
                      long *status, im_error *err)
{
    im_http_request request = request_for(at, revision, NULL);
    im_http_reply reply = {0};
    request.once = once;
    bool ok = check_online(err) && im_http_get_json(&request, &reply, about, err)
           && check_reply(&reply, revision, err)
           && (is_commit(im_json_text(*about, "sha", NULL)) || not_a_hub(err));
    *status = reply.status;
    im_http_reply_free(&reply);
    free_request(&request);
    return ok;
}

bool im_snapshot_list(im_snapshot *at, json_t *files, im_error *err)
{
    json_t *about = NULL;
    long status = 0;
    bool ok = ask_about(at, at->commit ? at->commit : revision_of(at), false, &about, &status, err)
           && note_commit(at, im_json_text(about, "sha", NULL), err);
    const json_t *entries = ok ? json_object_get(about, "siblings") : NULL;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *file = im_json_text(json_array_get(entries, i), "rfilename", "");
        if (im_hub_stays_inside(file)) {
            json_array_append_new(files, json_string(file));
        }
    }
    /* A hub that answers may have more than is cached. */
    if (!ok && at->commit && !status) {
        char *folder = im_snapshot_path(at, "");
        im_listing_add_folder(folder, files);
        ok = json_array_size(files) > 0;
        free(folder);
    }
    at->pinned = at->pinned || ok;
    json_decref(about);
    return ok;
}

/* A mistyped name must not move the branch away from what is cached. */
static bool lists(const json_t *about, const char *path)
{
    const json_t *entries = json_object_get(about, "siblings");
    bool there = im_listing_is_pattern(path);
    for (size_t i = 0; !there && i < json_array_size(entries); i++) {
        there = im_str_starts(im_json_text(json_array_get(entries, i), "rfilename", ""), path);
    }
    return there;
}

void im_snapshot_advance(im_snapshot *at)
{
    const char *file = at->address->path;
    if (!at->commit || at->pinned || has_file(at, file) || im_hub_is_offline()) {
        return;
    }
    im_error ignored;
    im_http_request request = request_for(at, revision_of(at), file);
    im_http_reply reply = {0};
    json_t *about = NULL;
    request.once = true;
    if (*file && im_http_head(&request, &reply, &ignored) && reply.status < 400
        && is_commit(reply.commit)) {
        note_commit(at, reply.commit, &ignored);
    } else if (ask_about(at, revision_of(at), true, &about, &(long){0}, &ignored)
               && lists(about, file)) {
        note_commit(at, im_json_text(about, "sha", NULL), &ignored);
    }
    json_decref(about);
    im_http_reply_free(&reply);
    free_request(&request);
}
