#include "format/hub/hub.h"

#include "base/file.h"
#include "base/str.h"
#include "format/config/config.h"
#include "format/hub/listing.h"
#include "format/hub/snapshot.h"
#include "format/registry.h"

#include <string.h>

/* What to do at an address. `result` is the caller's. */
typedef bool errand(im_snapshot *at, void *result, im_error *err);

static bool visit(const im_hub_address *address, errand *perform, void *result, im_error *err)
{
    im_snapshot at = im_snapshot_open(address);
    bool ok = perform(&at, result, err);
    im_snapshot_close(&at);
    return ok;
}

/* A path with an @ is a file's name, or PATH@REVISION. The second is tried first if the @ follows
 * an ending, and the first failure is the one to tell. */
static bool go(const char *url, errand *perform, void *result, im_error *err)
{
    im_hub_address whole = {0};
    im_hub_address split = {0};
    bool ok = im_hub_address_parse(url, &whole, err);
    bool either = ok && im_hub_address_split(&whole, &split);
    bool split_first = either && strchr(im_path_name(split.path), '.');
    ok = ok
      && (visit(split_first ? &split : &whole, perform, result, err)
          || (either && visit(split_first ? &whole : &split, perform, result, &(im_error){0})));
    im_hub_address_free(&whole);
    im_hub_address_free(&split);
    return ok || im_error_context(err, "%s", url);
}

static void fetch_configuration(im_snapshot *at, const char *model)
{
    json_t *folders = im_config_folders(model, im_format_by_name(model));
    bool found = false;
    for (size_t i = 0; !found && i < json_array_size(folders); i++) {
        const char *folder = json_string_value(json_array_get(folders, i));
        for (size_t k = 0; im_config_files[k] && (found || k == 0); k++) {
            char *file = im_str_format("%s%s", folder, im_config_files[k]);
            found = im_snapshot_try(at, file) || found;
            free(file);
        }
    }
    /* A voice of Piper's has settings of its own. */
    if (!found) {
        char *own = im_str_format("%s.json", model);
        im_snapshot_try(at, own);
        free(own);
    }
    json_decref(folders);
}

static bool fetch_with_companions(im_snapshot *at, const char *model, bool configured,
                                  im_error *err)
{
    json_t *places = json_array();
    bool ok = im_snapshot_fetch(at, model, err);
    char *path = im_snapshot_path(at, model);
    ok = ok && im_format_list_companions(path, places, err);
    if (ok && configured) {
        fetch_configuration(at, model);
        ok = !at->troubled
          || im_fail(err, "its config.json, which gives its sizes, did not arrive; try again "
                          "later, or set HF_HUB_OFFLINE=1 to do without it");
    }
    for (size_t i = 0; ok && i < json_array_size(places); i++) {
        const char *place = json_string_value(json_array_get(places, i));
        char *file = im_str_format("%.*s%s", (int)(im_path_name(model) - model), model,
                                   place + (im_str_starts(place, "./") ? 2 : 0));
        ok = im_snapshot_fetch(at, file, err) || im_error_context(err, "its data, %s", file);
        free(file);
    }
    json_decref(places);
    free(path);
    return ok;
}

static bool fetch_all(im_snapshot *at, const json_t *files, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(files); i++) {
        const char *file = json_string_value(json_array_get(files, i));
        ok = im_snapshot_fetch(at, file, err) || im_error_context(err, "%s", file);
    }
    return ok;
}

static bool fetch_file(im_snapshot *at, void *path, im_error *err)
{
    const char *file = at->address->path;
    bool ok = *file ? fetch_with_companions(at, file, false, err)
                    : im_fail(err, "names no file; write hf://org/repo/path, with its path in the "
                                   "repository");
    *(char **)path = ok ? im_snapshot_path(at, file) : NULL;
    return ok;
}

bool im_hub_fetch(const char *url, char **path, im_error *err)
{
    *path = NULL;
    return go(url, fetch_file, path, err);
}

bool im_hub_file(const char *repo, const char *file, char **path, im_error *err)
{
    im_hub_address address = {0};
    *path = NULL;
    bool ok =
        im_hub_address_make(repo, file, &address, err) && visit(&address, fetch_file, path, err);
    im_hub_address_free(&address);
    return ok || im_error_context(err, "hf://%s/%s", repo, file);
}

/* For an address that failed as a file's, or has no path: lists the repository, and the files below
 * that path. If there are none, the earlier failure stands. */
static bool list_folder(im_snapshot *at, json_t *files, json_t *below, im_error *err)
{
    const char *folder = at->address->path;
    if (*folder && !at->missed) {
        return false;
    }
    bool ok = im_snapshot_list(at, files, *folder ? &(im_error){0} : err);
    im_listing_add_below(files, folder, below);
    return ok && (!*folder || json_array_size(below));
}

static bool fetch_tree(im_snapshot *at, void *path, im_error *err)
{
    const char *wanted = at->address->path;
    json_t *files = json_array();
    json_t *below = json_array();
    bool ok = (*wanted && im_snapshot_fetch(at, wanted, err))
           || (list_folder(at, files, below, err) && fetch_all(at, below, err));
    *(char **)path = ok ? im_snapshot_path(at, wanted) : NULL;
    json_decref(below);
    json_decref(files);
    return ok;
}

bool im_hub_fetch_tree(const char *url, char **path, im_error *err)
{
    *path = NULL;
    return go(url, fetch_tree, path, err);
}

static bool fetch_model(im_snapshot *at, void *path, im_error *err)
{
    const char *wanted = at->address->path;
    json_t *files = json_array();
    json_t *below = json_array();
    json_t *needed = json_array();
    char *model = *wanted && im_snapshot_fetch(at, wanted, err) ? im_str_copy(wanted) : NULL;
    bool ok =
        model
        || (list_folder(at, files, below, err)
            && im_listing_choose(files, wanted, &model, needed, err) && fetch_all(at, needed, err));
    char *place = ok ? im_snapshot_path(at, model) : NULL;
    ok = ok && (im_file_is_folder(place) || fetch_with_companions(at, model, true, err));
    *(char **)path = ok ? im_str_copy(place) : NULL;
    free(place);
    free(model);
    json_decref(needed);
    json_decref(below);
    json_decref(files);
    return ok;
}

static bool search_folder(const char *folder, char **path, im_error *err)
{
    json_t *files = json_array();
    json_t *needed = json_array();
    char *model = NULL;
    im_listing_add_folder(folder, files);
    bool ok = im_listing_choose(files, "", &model, needed, err);
    *path = !ok ? NULL : *model ? im_path_join(folder, model) : im_str_copy(folder);
    free(model);
    json_decref(needed);
    json_decref(files);
    return ok || im_error_context(err, "%s", folder);
}

/* A mistyped path is not sent to the hub, so an id needs its hf://. */
static bool could_be_an_id(const char *typed)
{
    im_hub_address address = {0};
    char *owner = im_path_folder(typed);
    bool could = strchr(typed, '/') && !im_file_exists(owner)
              && im_hub_address_make(typed, "", &address, &(im_error){0});
    im_hub_address_free(&address);
    free(owner);
    return could;
}

bool im_hub_locate_model(const char *typed, char **path, im_error *err)
{
    *path = NULL;
    if (im_hub_is_url(typed)) {
        return go(typed, fetch_model, path, err);
    }
    if (!im_format_by_name(typed) && im_file_is_folder(typed)) {
        return search_folder(typed, path, err);
    }
    if (!im_format_by_name(typed) && could_be_an_id(typed)) {
        return im_fail(err, "%s: no such file or folder; for a model on the hub, write hf://%s",
                       typed, typed);
    }
    *path = im_str_copy(typed);
    return true;
}

static bool advance(im_snapshot *at, void *nothing, im_error *err)
{
    (void)nothing, (void)err;
    im_snapshot_advance(at);
    return true;
}

void im_hub_advance(const json_t *json)
{
    const char *key = NULL;
    const json_t *member = NULL;
    if (json_is_string(json) && im_hub_is_url(json_string_value(json))) {
        go(json_string_value(json), advance, NULL, &(im_error){0});
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        im_hub_advance(json_array_get(json, i));
    }
    json_object_foreach ((json_t *)json, key, member) {
        im_hub_advance(member);
    }
}

static void add_address(const im_hub_address *address, const char *path, json_t *targets)
{
    char *url = im_hub_address_print(address, path);
    json_array_append_new(targets, json_string_nocheck(url));
    free(url);
}

static bool add_matches(im_snapshot *at, void *targets, im_error *err)
{
    json_t *files = json_array();
    json_t *models = json_array();
    bool ok =
        im_snapshot_list(at, files, err) && im_listing_match(files, at->address->path, models, err);
    for (size_t i = 0; ok && i < json_array_size(models); i++) {
        add_address(at->address, json_string_value(json_array_get(models, i)), targets);
    }
    json_decref(models);
    json_decref(files);
    return ok;
}

bool im_hub_expand(json_t *targets, im_error *err)
{
    json_t *typed = json_copy(targets);
    bool ok = true;
    json_array_clear(targets);
    for (size_t i = 0; ok && i < json_array_size(typed); i++) {
        const char *target = json_string_value(json_array_get(typed, i));
        im_hub_address address = {0};
        bool parsed = im_hub_is_url(target) && im_hub_address_parse(target, &address, err);
        if (parsed && im_listing_is_pattern(address.path)) {
            ok = go(target, add_matches, targets, err);
        } else if (parsed && !im_str_starts(target, "hf:")) {
            add_address(&address, address.path, targets);
        } else {
            json_array_append(targets, json_array_get(typed, i));
        }
        im_hub_address_free(&address);
    }
    json_decref(typed);
    return ok;
}
