#include "report/path.h"

#include "base/file.h"
#include "base/str.h"

#include <string.h>

bool im_is_exported_to(const im_spec *spec, const char *path, const char *except)
{
    bool found = false;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach (spec->values, key, value) {
        found |= im_str_starts(key, "export_") && !im_str_equal(key, except)
              && im_file_same(json_string_value(value), path);
    }
    return found;
}

/* `value` is an option's: FILE, NAME=FILE, or a list of them. */
static bool names_file(const json_t *value, const char *path)
{
    const char *text = json_string_value(value);
    const char *equals = text ? strchr(text, '=') : NULL;
    bool found = im_file_same(text, path) || (equals && im_file_same(equals + 1, path));
    for (size_t i = 0; !found && i < json_array_size(value); i++) {
        found = names_file(json_array_get(value, i), path);
    }
    return found;
}

bool im_report_check_path(const im_spec *spec, const char *key, const char *path, bool make_folder,
                          im_error *err)
{
    static const char *const inputs[] = {"input", "inputs",    "metadata", "audio",
                                         "text",  "tokenizer", "spec_path"};
    if (im_is_exported_to(spec, path, key)) {
        return im_fail(err, "two reports would go to %s; give each its own file", path);
    }
    bool is_input = names_file(spec->targets, path);
    for (size_t i = 0; i < IM_COUNT(inputs); i++) {
        is_input |= names_file(json_object_get(spec->values, inputs[i]), path);
    }
    if (is_input && im_file_exists(path)) {
        return im_fail(err, "a report would overwrite the input %s; name another file", path);
    }
    char *folder = im_path_folder(path);
    bool ok =
        (!make_folder || im_file_make_folders(folder, err)) && im_file_check_writable(path, err);
    free(folder);
    return ok;
}
