#include "format/hub/listing.h"

#include "base/file.h"
#include "base/str.h"
#include "format/registry.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_DEPTH = 8,      /* so that a circle of links ends */
    MOST_FILES = 100000, /* and a home folder is not searched whole */
    MOST_SHOWN = 30,
};

static const char *text_at(const json_t *texts, size_t index)
{
    return json_string_value(json_array_get(texts, index));
}

static char *within(const char *folder, const char *name)
{
    return im_str_format("%s%s%s", folder, *folder ? "/" : "", name);
}

static void add_entries(const char *root, const char *folder, int depth, json_t *files)
{
    char *place = im_path_join(root, folder);
    char **names = NULL;
    size_t count = 0;
    im_file_list(place, &names, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        char *entry = within(folder, names[i]);
        char *path = im_path_join(root, entry);
        if (!im_file_is_folder(path)) {
            json_array_append_new(files, json_string_nocheck(entry));
        } else if (depth < MOST_DEPTH && json_array_size(files) < MOST_FILES) {
            add_entries(root, entry, depth + 1, files);
        }
        free(path);
        free(entry);
        free(names[i]);
    }
    free(names);
    free(place);
}

void im_listing_add_folder(const char *folder, json_t *files)
{
    add_entries(folder, "", 0, files);
}

/* The rest of a path that is below the folder, or NULL. */
static const char *below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !length                                            ? path
         : im_str_starts(path, folder) && path[length] == '/' ? path + length + 1
                                                              : NULL;
}

void im_listing_add_below(const json_t *files, const char *path, json_t *found)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (im_str_equal(text_at(files, i), path) || below(text_at(files, i), path)) {
            json_array_append(found, json_array_get(files, i));
        }
    }
}

/* The file, or the bundle that holds it, if that is named as a model. The caller frees it. */
static char *model_of(const char *file)
{
    for (size_t length = 0; file[length];) {
        length += 1 + strcspn(file + length + 1, "/");
        char *start = im_str_copy_n(file, length);
        if (im_format_by_name(start)) {
            return start;
        }
        free(start);
    }
    return NULL;
}

/* As the keys of an object, which keeps their order. */
static json_t *models_below(const json_t *files, const char *folder)
{
    json_t *models = json_object();
    for (size_t i = 0; i < json_array_size(files); i++) {
        char *model = below(text_at(files, i), folder) ? model_of(text_at(files, i)) : NULL;
        if (model) {
            json_object_set_new_nocheck(models, model, json_null());
        }
        free(model);
    }
    return models;
}

/* Ends the message with them, one on each line. */
static bool show(json_t *models, im_error *err)
{
    im_buffer lines = {0};
    size_t shown = 0;
    const char *model = NULL;
    const json_t *nothing = NULL;
    json_object_foreach (models, model, nothing) {
        if (shown++ < MOST_SHOWN) {
            im_buffer_printf(&lines, "\n%s", model);
        }
    }
    if (shown > MOST_SHOWN) {
        im_buffer_printf(&lines, "\nand %zu more", shown - MOST_SHOWN);
    }
    im_error_write(err, "%s%s", err->message, im_buffer_text(&lines));
    im_buffer_free(&lines);
    return false;
}

bool im_listing_is_pattern(const char *path)
{
    return strpbrk(path, "*?");
}

bool im_listing_match(const json_t *files, const char *pattern, json_t *models, im_error *err)
{
    json_t *all = models_below(files, "");
    const char *model = NULL;
    const json_t *nothing = NULL;
    json_object_foreach (all, model, nothing) {
        /* Only ** crosses from one folder into another. */
        if (fnmatch(pattern, model, strstr(pattern, "**") ? 0 : FNM_PATHNAME) == 0) {
            json_array_append_new(models, json_string_nocheck(model));
        }
    }
    bool ok = json_array_size(models) > 0;
    if (!ok) {
        im_error_write(err, "no model matches; the repository has %s",
                       json_object_size(all) ? "these:" : "none");
        show(all, err);
    }
    json_decref(all);
    return ok;
}

/* The small files that go with a model that is a folder: its tokenizer, and how it is fed. */
static bool is_accessory(const char *name)
{
    return im_str_ends(name, ".json") || im_str_ends(name, ".model")
        || im_str_equal(name, "vocab.txt") || im_str_equal(name, "merges.txt");
}

static bool is_a_model(const json_t *files, const char *folder, json_t *needed)
{
    json_t *names = json_array();
    json_t *picked = json_array();
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = below(text_at(files, i), folder);
        if (name && !strchr(name, '/')) {
            json_array_append_new(names, json_string_nocheck(name));
        }
    }
    bool is = im_format_of_folder(names, picked);
    for (size_t i = 0; is && i < json_array_size(names); i++) {
        if (is_accessory(text_at(names, i))) {
            json_array_append(picked, json_array_get(names, i));
        }
    }
    for (size_t i = 0; is && i < json_array_size(picked); i++) {
        char *path = within(folder, text_at(picked, i));
        json_array_append_new(needed, json_string_nocheck(path));
        free(path);
    }
    json_decref(picked);
    json_decref(names);
    return is;
}

bool im_listing_choose(const json_t *files, const char *folder, char **model, json_t *needed,
                       im_error *err)
{
    if (is_a_model(files, folder, needed)) {
        *model = im_str_copy(folder);
        return true;
    }
    json_t *models = models_below(files, folder);
    size_t count = json_object_size(models);
    *model = count == 1 ? im_str_copy(json_object_iter_key(json_object_iter(models))) : NULL;
    if (*model) {
        im_listing_add_below(files, *model, needed);
    } else if (count) {
        const char *first = json_object_iter_key(json_object_iter(models));
        im_error_write(err, "holds %zu models; add the path of one, or a pattern such as %.*s*%s:",
                       count, (int)(im_path_name(first) - first), first, strrchr(first, '.'));
        show(models, err);
    } else {
        im_error_write(err, "is a folder that holds no model; name a model's file, or a folder "
                            "with its config.json and weights");
    }
    json_decref(models);
    return *model;
}
