#include "format/safetensors/safetensors.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "format/onnx/onnx.h"

#include <fnmatch.h>

static size_t add_matches(const json_t *names, const char *pattern, json_t *picked)
{
    size_t before = json_array_size(picked);
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (fnmatch(pattern, json_string_value(json_array_get(names, i)), 0) == 0) {
            json_array_append(picked, json_array_get(names, i));
        }
    }
    return json_array_size(picked) - before;
}

/* The model's own code is part of what it is, whether or not it is allowed to run. */
static bool pick(const json_t *names, json_t *picked)
{
    bool is = add_matches(names, "config.json", picked)
           && (add_matches(names, "model.safetensors", picked)
               || (add_matches(names, "model.safetensors.index.json", picked)
                   && add_matches(names, "model*-of-*.safetensors", picked)));
    add_matches(names, "preprocessor_config.json", picked);
    add_matches(names, "*.py", picked);
    return is;
}

/* Mapping a file finds a Git LFS pointer in its place. */
static bool open_files(im_model_file *file, im_error *err)
{
    json_t *config = NULL;
    bool ok = im_jsonfile_load(file->paths[0], &config, err);
    json_decref(config);
    for (size_t i = 1; ok && i < file->path_count; i++) {
        im_file mapped = {0};
        ok = im_file_map(file->paths[i], &mapped, err);
        im_file_unmap(&mapped);
    }
    return ok;
}

const im_format im_safetensors_format = {
    .name = "safetensors",
    .title = "safetensors (a folder with config.json)",
    .exported_as = &im_onnx_format,
    .pick = pick,
    .open = open_files,
};
