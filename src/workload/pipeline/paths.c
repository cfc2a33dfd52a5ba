#include "workload/pipeline/paths.h"

#include "base/file.h"
#include "base/str.h"
#include "format/hub/hub.h"

#include <string.h>

/* The length of a library's prefix, as in "hf:", or 0. */
static size_t prefix_length(const char *typed, bool may_be_a_name)
{
    size_t length = strspn(typed, "abcdefghijklmnopqrstuvwxyz");
    return typed[length] == ':' && (may_be_a_name || im_str_starts(typed, "python:")) ? length + 1
                                                                                      : 0;
}

/* Whether the text after any prefix is a path, as opposed to the name of a module or of a model on
 * the hub. */
static bool names_path(const char *folder, const char *typed, bool may_be_a_name)
{
    if (im_hub_is_url(typed) || im_str_starts(typed, "python:")) {
        return strstr(typed, ".py:");
    }
    char *path = im_path_join(folder, typed + prefix_length(typed, may_be_a_name));
    bool is = !may_be_a_name || im_str_ends(path, ".json") || im_file_exists(path);
    free(path);
    return is;
}

static char *move_under(const char *folder, const char *typed, bool may_be_a_name)
{
    size_t prefix = prefix_length(typed, may_be_a_name);
    char *path = im_str_equal(folder, ".") ? im_str_copy(typed + prefix)
                                           : im_path_join(folder, typed + prefix);
    char *moved = im_str_format("%.*s%s", (int)prefix, typed, path);
    free(path);
    return moved;
}

char *im_pipeline_locate(const char *folder, const char *typed, bool may_be_a_name)
{
    return move_under(names_path(folder, typed, may_be_a_name) ? folder : ".", typed,
                      may_be_a_name);
}

/* The path from one folder to another, each given in full and with a slash at its end. */
static char *relative_way(const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        shared = from[i] == '/' ? i + 1 : shared;
    }
    im_buffer way = {0};
    for (const char *c = from + shared; *c; c++) {
        im_buffer_puts(&way, *c == '/' ? "../" : "");
    }
    im_buffer_puts(&way, to + shared);
    char *path = way.size ? im_str_copy_n(way.data, way.size - 1) : im_str_copy(".");
    im_buffer_free(&way);
    return path;
}

static char *in_full(const char *folder)
{
    char *real = realpath(folder, NULL);
    char *full = im_str_format("%s/", real && real[1] ? real : "");
    free(real);
    return full;
}

void im_pipeline_move_path(json_t *value, const char *folder, const char *new_folder,
                           bool may_be_a_name)
{
    const char *typed = json_string_value(value);
    if (typed && names_path(folder, typed, may_be_a_name)) {
        char *ends[] = {in_full(new_folder), in_full(folder)};
        char *way = relative_way(ends[0], ends[1]);
        char *moved = move_under(way, typed, may_be_a_name);
        json_string_set(value, moved);
        free(moved);
        free(way);
        free(ends[0]);
        free(ends[1]);
    }
}
