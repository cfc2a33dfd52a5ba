#include "suite/files.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/sha256.h"
#include "base/str.h"
#include "format/registry.h"
#include "host/installation.h"
#include "host/platform.h"

#include <string.h>

enum {
    MOST_FILES = 100000,
    MOST_DEPTH = 32,
};

/* What is read beside a model without being named. */
static const char *const beside[] = {
    "model_metadata.json",   "preprocessor_config.json", "config.json",
    "genai_config.json",     "generation_config.json",   "tokenizer.json",
    "tokenizer_config.json",
};

static bool add_file(im_files *files, const char *path, im_error *err)
{
    im_sha256 hash = {0};
    if (json_object_size(files->found) >= MOST_FILES) {
        return im_fail(err, "a run names over %d files; name a smaller folder", MOST_FILES);
    }
    if (!json_object_get(files->hashes, path)) {
        if (!im_sha256_files(&path, 1, &hash, &(uint64_t){0}, err)) {
            return false;
        }
        im_json_set_text(files->hashes, path, hash.hex);
    }
    return json_object_set(files->found, path, json_object_get(files->hashes, path)) == 0
        || im_fail(err, "the name of %s is not UTF-8; rename it", path);
}

static bool is_passed_over(const im_files *files, const char *folder)
{
    char *real = realpath(folder, NULL);
    bool is =
        im_str_equal(real, files->except) || im_str_equal(im_path_name(folder), "__pycache__");
    free(real);
    return is;
}

static bool add_tree(im_files *files, const char *path, size_t depth, im_error *err)
{
    struct stat status = {0};
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return !S_ISREG(status.st_mode) || add_file(files, path, err);
    }
    char **names = NULL;
    size_t count = 0;
    bool ok =
        is_passed_over(files, path)
        || ((depth < MOST_DEPTH
             || im_fail(err, "%s is over %d folders deep; remove the link that leads in a circle",
                        path, MOST_DEPTH))
            && im_file_list(path, &names, &count, err));
    for (size_t i = 0; i < count; i++) {
        char *inner = im_path_join(path, names[i]);
        ok = ok && add_tree(files, inner, depth + 1, err);
        free(inner);
        free(names[i]);
    }
    free(names);
    return ok;
}

static bool add_in(im_files *files, const char *folder, const char *name, im_error *err)
{
    char *path = im_path_join(folder, name);
    bool ok = add_tree(files, path, 0, err);
    free(path);
    return ok;
}

/* A hub repository keeps a model in a folder named for its format, and its settings above that. */
static bool add_neighbours(im_files *files, const char *path, const im_format *format,
                           im_error *err)
{
    char *folder = im_path_folder(path);
    char *above = im_path_join(folder, "..");
    char *real = realpath(folder, NULL);
    bool is_nested = real && im_str_equal(im_path_name(real), format->name);
    bool ok = true;
    for (size_t i = 0; ok && i < IM_COUNT(beside); i++) {
        ok = add_in(files, folder, beside[i], err)
          && (!is_nested || add_in(files, above, beside[i], err));
    }
    free(real);
    free(above);
    free(folder);
    return ok;
}

/* A damaged model is left for the run to refuse. */
static bool add_companions(im_files *files, const char *path, im_error *err)
{
    const im_format *format = NULL;
    im_model_file model = {0};
    if (!im_format_find(path, &format, &(im_error){0})) {
        return true;
    }
    im_model_file_open(format, path, &model, &(im_error){0});
    bool ok = add_neighbours(files, path, format, err);
    for (size_t i = 1; ok && i < model.path_count; i++) {
        ok = add_tree(files, model.paths[i], 0, err);
    }
    im_model_file_close(&model);
    return ok;
}

bool im_files_add(im_files *files, const char *path, im_error *err)
{
    return !im_file_exists(path)
        || (add_tree(files, path, 0, err) && add_companions(files, path, err));
}

/* The path of what a module's name stands for, or else a copy of the text. */
static char *path_meant(const char *text, bool may_be_a_module)
{
    if (!may_be_a_module || im_file_exists(text) || strchr(text, '/')) {
        return im_str_copy(text);
    }
    int length = (int)strcspn(text, ".");
    char *file = im_str_format("%.*s.py", length, text);
    if (!im_file_exists(file)) {
        file[length] = '\0';
    }
    return file;
}

/* Finds the file in FILE, NAME=FILE, PREFIX:FILE and [PREFIX:]MODULE:FUNCTION, as seen from the
 * folder. Returns its path or NULL, and sets where it starts in the text. */
static char *find_path(const char *folder, const char *text, size_t *start)
{
    const size_t starts[] = {0, strcspn(text, "=") + 1, strcspn(text, ":") + 1};
    const char *colon = strrchr(text, ':');
    const size_t ends[] = {strlen(text), colon ? (size_t)(colon - text) : 0};
    for (size_t i = 0; i < IM_COUNT(starts) * IM_COUNT(ends) && !strstr(text, "://"); i++) {
        size_t end = ends[i % IM_COUNT(ends)];
        *start = starts[i / IM_COUNT(ends)];
        if (*start >= end || (end < ends[0] && !*start && starts[2] < end)) {
            continue;
        }
        char *part = im_str_copy_n(text + *start, end - *start);
        char *meant = path_meant(part, end < ends[0]);
        char *path = im_path_join(folder, meant);
        free(meant);
        free(part);
        if (im_file_exists(path)) {
            return path;
        }
        free(path);
    }
    return NULL;
}

/* A path of a manifest that is absolute stays so on another machine, and is that machine's own. */
static bool add_stage_value(im_files *files, const char *folder, const json_t *value, im_error *err)
{
    size_t start = 0;
    char *path = json_is_string(value) ? find_path(folder, json_string_value(value), &start) : NULL;
    bool ok = !path || im_files_add(files, path, err);
    const char *key = NULL;
    json_t *inner = NULL;
    json_object_foreach ((json_t *)value, key, inner) {
        ok = ok && (im_str_equal(key, "name") || add_stage_value(files, folder, inner, err));
    }
    free(path);
    return ok;
}

static bool add_stages(im_files *files, const char *path, im_error *err)
{
    json_t *manifest = NULL;
    bool is_json = im_str_ends(path, ".json") && im_jsonfile_load(path, &manifest, &(im_error){0});
    const json_t *stages = is_json ? json_object_get(manifest, "stages") : NULL;
    char *folder = im_path_folder(path);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(stages); i++) {
        ok = add_stage_value(files, folder, json_array_get(stages, i), err);
    }
    free(folder);
    json_decref(manifest);
    return ok;
}

static bool add_item(im_files *files, const char *text, bool is_target, im_buffer *far,
                     im_error *err)
{
    size_t start = 0;
    char *path = find_path(".", text, &start);
    bool ok =
        !path || (im_files_add(files, path, err) && (!is_target || add_stages(files, path, err)));
    start = path ? start : 0;
    im_buffer_printf(far, "%.*s%s%s", (int)start, text, path && *path == '/' ? IM_FAR_ROOT : "",
                     text + start);
    free(path);
    return ok;
}

/* An interpreter, a runtime's library and the like belong to a machine, and their options show no
 * such value. */
static bool takes_files(const im_option *option)
{
    return option->type == IM_OPTION_TEXT
        && (strstr(option->value, "FILE") || strstr(option->value, "DIR")
            || strstr(option->value, "MODULE"));
}

bool im_files_add_named(im_files *files, const im_option *option, const char *text, im_buffer *far,
                        im_error *err)
{
    if (option && !takes_files(option)) {
        im_buffer_puts(far, text);
        return true;
    }
    char *copy = im_str_copy(text);
    bool ok = true;
    for (char *rest = copy; ok && rest;) {
        const char *item =
            strsep(&rest, option && im_option_has(option, IM_OPTION_LIST) ? "," : "");
        ok = add_item(files, item, !option, far, err);
        im_buffer_puts(far, rest ? "," : "");
    }
    free(copy);
    return ok;
}

json_t *im_files_of_program(json_t *hashes, im_error *err)
{
    char *program = im_platform_executable();
    char *own = im_installation_path("");
    char *beside_worker = im_path_join(own, "infermeter");
    im_files files = {json_object(), hashes, NULL};
    /* A build folder holds much else, and leaves its libraries to the machine. */
    bool ok = im_file_same(program, beside_worker) ? add_in(&files, own, "infermeter-worker", err)
                                                         && add_in(&files, own, "python", err)
                                                   : add_tree(&files, own, 0, err);
    json_t *placed = json_object();
    const char *path = NULL;
    json_t *hash = NULL;
    json_object_foreach (files.found, path, hash) {
        char *place = im_path_join("lib/infermeter", path + strlen(own));
        json_object_set(placed, place, hash);
        free(place);
    }
    ok = ok && add_file(&files, program, err);
    json_object_set(placed, "bin/infermeter", json_object_get(hashes, program));
    json_decref(files.found);
    free(beside_worker);
    free(own);
    free(program);
    if (!ok) {
        json_decref(placed);
    }
    return ok ? placed : NULL;
}
