#include "format/coreml/coreml.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "format/coreml/defaults.h"
#include "format/coreml/forms.h"

#include <string.h>

static bool read_mapped(const char *path, bool (*read)(im_bytes, json_t *, im_error *),
                        json_t *description, im_error *err)
{
    im_file file = {0};
    bool ok = im_file_map(path, &file, err)
           && ((read(file.bytes, description, err) && im_coreml_check(description, err))
               || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    return ok;
}

static bool read_package(const char *folder, json_t *description, im_error *err)
{
    char *index_path = im_path_join(folder, "Manifest.json");
    json_t *index = NULL;
    bool ok = im_jsonfile_load(index_path, &index, err);
    const json_t *root = json_object_get(json_object_get(index, "itemInfoEntries"),
                                         im_json_text(index, "rootModelIdentifier", ""));
    char *path = im_str_format("%s/Data/%s", folder, im_json_text(root, "path", ""));
    ok = ok && (root || im_fail(err, "%s names no root model; save the package again", index_path))
      && read_mapped(path, im_coreml_read_message, description, err);
    json_decref(index);
    free(path);
    free(index_path);
    return ok;
}

static bool read_metadata(const char *path, json_t *description, im_error *err)
{
    json_t *metadata = NULL;
    bool ok = im_jsonfile_load(path, &metadata, err)
           && ((im_coreml_read_metadata(metadata, description, err)
                && im_coreml_check(description, err))
               || im_error_context(err, "%s", path));
    json_decref(metadata);
    return ok;
}

/* Xcode's compiler writes metadata.json; a model compiled on the device has only its program. */
static bool read_bundle(const char *folder, json_t *description, im_error *err)
{
    char *metadata = im_path_join(folder, "metadata.json");
    char *program = im_path_join(folder, "model.mil");
    bool has_metadata = im_file_exists(metadata);
    bool ok = !has_metadata || read_metadata(metadata, description, err);
    if (!(ok && has_metadata) && im_file_exists(program)) {
        json_object_clear(description);
        ok = read_mapped(program, im_coreml_read_program, description, err);
    }
    free(metadata);
    free(program);
    return ok;
}

bool im_coreml_describe(const char *path, json_t **description, im_error *err)
{
    /* A slash may follow a bundle's ending. */
    const char *ending = strrchr(path, '.');
    *description = json_object();
    if (im_str_ends(path, ".mlmodel")) {
        return read_mapped(path, im_coreml_read_message, *description, err);
    }
    if (!im_file_is_folder(path)) {
        return im_fail(err,
                       im_file_exists(path) ? "%s is a file, and should be a folder; unpack it"
                                            : "%s does not exist; check the path",
                       path);
    }
    return ending && strcasestr(ending, ".mlpackage") ? read_package(path, *description, err)
                                                      : read_bundle(path, *description, err);
}

static bool open_file(im_model_file *file, im_error *err)
{
    json_t *description = NULL;
    bool ok = im_coreml_describe(file->paths[0], &description, err)
           && im_coreml_signature(description, &file->signature, err);
    file->content = description;
    file->declares = file->signature.output_count > 0;
    return ok;
}

static void close_file(im_model_file *file)
{
    json_decref(file->content);
}

static void print_shapes(const im_model_file *file, size_t input, im_buffer *out)
{
    im_coreml_print_flexibility(out,
                                json_array_get(json_object_get(file->content, "inputs"), input));
}

const im_format im_coreml_format = {
    .name = "coreml",
    .title = "Core ML",
    .endings = (const char *const[]){".mlpackage", ".mlmodelc", ".mlmodel", NULL},
    .open = open_file,
    .close = close_file,
    .hint = im_coreml_hint,
    .print_shapes = print_shapes,
};
