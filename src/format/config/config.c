#include "format/config/config.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"

const char *const im_config_files[] = {"config.json", "preprocessor_config.json",
                                       "generation_config.json", "genai_config.json", NULL};

json_t *im_config_folders(const char *path, const im_format *format)
{
    size_t length = (size_t)(im_path_name(path) - path);
    json_t *folders = json_array();
    json_array_append_new(folders, json_stringn_nocheck(path, length));
    char *folder = im_str_copy_n(path, length ? length - 1 : 0);
    if (format && im_str_equal(im_path_name(folder), format->name)) {
        json_array_append_new(folders,
                              json_stringn_nocheck(path, (size_t)(im_path_name(folder) - folder)));
    }
    free(folder);
    return folders;
}

static json_t *read_in(const char *folder, const char *name)
{
    json_t *json = NULL;
    char *path = im_str_format("%s%s", folder, name);
    bool ok = im_jsonfile_load(path, &json, &(im_error){0});
    free(path);
    return ok ? json : NULL;
}

json_t *im_config_load(const char *path, const im_format *format)
{
    json_t *folders = im_config_folders(path, format);
    json_t *config = NULL;
    for (size_t i = 0; !config && i < json_array_size(folders); i++) {
        const char *folder = json_string_value(json_array_get(folders, i));
        json_t *found = read_in(folder, im_config_files[0]);
        if (json_object_get(found, "model_type") || json_object_get(found, "pretrained_cfg")) {
            config = json_incref(found);
            json_object_set_new(config, "preprocessor", read_in(folder, im_config_files[1]));
        }
        json_decref(found);
    }
    json_decref(folders);
    return config;
}
