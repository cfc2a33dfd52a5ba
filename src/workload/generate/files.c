#include "workload/generate/files.h"

#include "base/file.h"
#include "base/str.h"
#include "format/config/config.h"
#include "format/hub/hub.h"
#include "format/registry.h"

#include <string.h>

/* As optimum and transformers.js name them; the first two take a cache. */
static const char *const stems[] = {"decoder_model_merged", "decoder_with_past_model",
                                    "decoder_model", "encoder_model"};

/* Takes over the address, and gives it back if there is such a file. */
static char *if_there(char *address)
{
    char *path = NULL;
    bool there = im_hub_locate_model(address, &path, &(im_error){0}) && im_file_exists(path);
    free(path);
    if (!there) {
        free(address);
    }
    return there ? address : NULL;
}

static const char *stem_of(const char *address)
{
    for (size_t i = 0; i < IM_COUNT(stems); i++) {
        if (im_str_starts(im_path_name(address), stems[i])) {
            return stems[i];
        }
    }
    return NULL;
}

char *im_language_sibling(const char *address, const char *stem)
{
    const char *name = im_path_name(address);
    const char *own = stem_of(address);
    const char *ending = strrchr(name, '.');
    int folder = (int)(name - address);
    if (!own || !ending) {
        return NULL;
    }
    char *found = if_there(im_str_format("%.*s%s%s", folder, address, stem, name + strlen(own)));
    return found ? found : if_there(im_str_format("%.*s%s%s", folder, address, stem, ending));
}

/* In the folder itself, or in one that is named for the format. */
static char *export_in(const char *folder, const im_format *format)
{
    const char *const names[] = {stems[0], stems[1], "model"};
    const char *slash = im_str_ends(folder, "/") ? "" : "/";
    char *found = NULL;
    for (size_t i = 0; !found && i < 2 * IM_COUNT(names); i++) {
        found = if_there(im_str_format("%s%s%s%s%s%s", folder, slash, i % 2 ? format->name : "",
                                       i % 2 ? "/" : "", names[i / 2], format->endings[0]));
    }
    return found;
}

bool im_language_locate(const char *typed, char **address, im_error *err)
{
    const char *stem = stem_of(typed);
    char *path = NULL;
    bool found = im_hub_locate_model(typed, &path, err);
    free(path);
    *address = NULL;
    for (size_t i = 2; found && stem && stem != stems[0] && stem != stems[1] && !*address && i--;) {
        *address = im_language_sibling(typed, stems[i]);
    }
    for (size_t i = 0; !found && !*address && !im_format_by_name(typed) && im_format_at(i); i++) {
        *address = im_format_at(i)->has_graph ? export_in(typed, im_format_at(i)) : NULL;
    }
    *address = found && !*address ? im_str_copy(typed) : *address;
    return *address;
}

char *im_language_tokenizer(const char *address)
{
    const im_format *format = im_format_by_name(address);
    char *file = im_str_format("%s%s", address, format || im_str_ends(address, "/") ? "" : "/");
    json_t *folders = im_config_folders(file, format);
    char *path = NULL;
    for (size_t i = 0; !path && i < json_array_size(folders); i++) {
        char *place =
            im_str_format("%stokenizer.json", json_string_value(json_array_get(folders, i)));
        if (im_hub_is_url(place)) {
            im_hub_fetch(place, &path, &(im_error){0});
        } else if (im_file_exists(place)) {
            path = im_str_copy(place);
        }
        free(place);
    }
    json_decref(folders);
    free(file);
    return path;
}
