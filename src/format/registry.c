#include "format/registry.h"

#include "base/file.h"
#include "base/str.h"
#include "format/config/config.h"
#include "format/coreml/coreml.h"
#include "format/executorch/executorch.h"
#include "format/gguf/gguf.h"
#include "format/onnx/onnx.h"
#include "format/onnxruntime/onnxruntime.h"
#include "format/openvino/openvino.h"
#include "format/python/python.h"
#include "format/pytorch/pytorch.h"
#include "format/safetensors/safetensors.h"
#include "format/tflite/tflite.h"
#include "host/platform.h"

#include <string.h>
#include <sys/stat.h>

static const im_format *const formats[] = {
    &im_onnx_format,        &im_onnxruntime_format, &im_pytorch_format,  &im_coreml_format,
    &im_gguf_format,        &im_tflite_format,      &im_openvino_format, &im_executorch_format,
    &im_safetensors_format, &im_python_format,
};

/* Other files that get named as models, by the bytes that mark them. */
#define MARK(at, bytes) at, bytes, sizeof(bytes) - 1
static const struct {
    size_t at;
    const char *bytes;
    size_t size;
    const char *kind;
} strangers[] = {
    {MARK(4, "ORTM"), "an ORT model under another ending"},
    {MARK(4, "\0\0\0\0{"), "a safetensors file"},
    {MARK(0, "\x89HDF"), "an HDF5 file"},
    {MARK(0, "\x93NUMPY"), "a NumPy array"},
    {MARK(0, "PK\3\4"), "a zip archive"},
    {MARK(0, "\x1f\x8b"), "a gzip archive"},
    {MARK(257, "ustar"), "a tar archive"},
};

static bool is_text(im_bytes bytes)
{
    bool is = true;
    for (size_t i = 0; is && i < IM_MIN(bytes.size, 4096); i++) {
        is = bytes.data[i] >= ' ' || (bytes.data[i] >= '\t' && bytes.data[i] <= '\r');
    }
    return is;
}

static const char *kind_of(im_bytes bytes)
{
    for (size_t i = 0; i < IM_COUNT(strangers); i++) {
        if (bytes.size >= strangers[i].at + strangers[i].size
            && memcmp(bytes.data + strangers[i].at, strangers[i].bytes, strangers[i].size) == 0) {
            return strangers[i].kind;
        }
    }
    return !bytes.size          ? "empty"
         : !is_text(bytes)      ? "binary data of an unknown kind"
         : bytes.data[0] == '<' ? "text, in HTML or XML"
                                : "text";
}

static bool refuse(const char *path, im_bytes bytes, im_error *err)
{
    im_buffer taken = {0};
    for (size_t i = 0; i < IM_COUNT(formats); i++) {
        const char *const *endings = formats[i]->endings;
        im_buffer_separate(&taken, i + 1 < IM_COUNT(formats) ? ", " : " or ");
        im_buffer_puts(&taken, formats[i]->title);
        for (size_t k = 0; endings && endings[k]; k++) {
            im_buffer_printf(&taken, "%s%s%s", k ? " " : " (", endings[k],
                             endings[k + 1] ? "" : ")");
        }
    }
    im_error_write(err, "%s: is %s; give a model as %s", path, kind_of(bytes), taken.data);
    im_buffer_free(&taken);
    return false;
}

const im_format *im_format_at(size_t index)
{
    return index < IM_COUNT(formats) ? formats[index] : NULL;
}

const im_format *im_format_by_name(const char *target)
{
    /* A shell completes a bundle's name with a slash. */
    size_t length = strlen(target);
    while (length && target[length - 1] == '/') {
        length--;
    }
    char *bare = im_str_copy_n(target, length);
    const im_format *found = NULL;
    for (size_t i = 0; i < IM_COUNT(formats); i++) {
        bool named = formats[i]->prefix && im_str_starts(bare, formats[i]->prefix);
        for (const char *const *ending = formats[i]->endings; ending && *ending; ending++) {
            named = named || im_str_ends(bare, *ending);
        }
        found = named ? formats[i] : found;
    }
    free(bare);
    return found;
}

const im_format *im_format_of_folder(const json_t *names, json_t *picked)
{
    for (size_t i = 0; i < IM_COUNT(formats); i++) {
        if (formats[i]->pick && formats[i]->pick(names, picked)) {
            return formats[i];
        }
        json_array_clear(picked);
    }
    return NULL;
}

/* NULL unless it is a folder that a format picks from. Adds the paths to `file`, if given. */
static const im_format *pick_from(const char *folder, im_model_file *file)
{
    char **entries = NULL;
    size_t count = 0;
    json_t *names = json_array();
    json_t *picked = json_array();
    im_file_list(folder, &entries, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(names, json_string_nocheck(entries[i]));
        free(entries[i]);
    }
    const im_format *format = im_format_of_folder(names, picked);
    for (size_t i = 0; file && i < json_array_size(picked); i++) {
        *IM_PUSH(file->paths, file->path_count) =
            im_path_join(folder, json_string_value(json_array_get(picked, i)));
    }
    json_decref(picked);
    json_decref(names);
    free(entries);
    return format;
}

bool im_format_find(const char *target, const im_format **format, im_error *err)
{
    *format = im_format_by_name(target);
    *format = *format ? *format : pick_from(target, NULL);
    if (*format && !(*format)->recognises) {
        return true;
    }
    im_file file = {0};
    if (!im_file_map(target, &file, err)) {
        return false;
    }
    size_t i = 0;
    while (i < IM_COUNT(formats)
           && !(formats[i]->recognises && formats[i]->recognises(file.bytes))) {
        i++;
    }
    *format = i < IM_COUNT(formats) ? formats[i] : NULL;
    bool ok = *format || refuse(target, file.bytes, err);
    im_file_unmap(&file);
    return ok;
}

static uint64_t stamp_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    const struct timespec modified = im_platform_modified(&status);
    const uint64_t marks[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)modified.tv_sec,
                              (uint64_t)modified.tv_nsec};
    uint64_t stamp = 0;
    for (size_t i = 0; i < IM_COUNT(marks); i++) {
        stamp = (stamp + marks[i]) * 0x9E3779B97F4A7C15U;
    }
    return stamp;
}

bool im_model_file_open(const im_format *format, const char *target, im_model_file *file,
                        im_error *err)
{
    *file = (im_model_file){.format = format};
    if (!format->pick || !pick_from(target, file)) {
        *IM_PUSH(file->paths, file->path_count) = im_str_copy(target);
    }
    file->stamp = stamp_of(file->paths[0]);
    file->config = im_config_load(file->paths[0], format);
    bool ok = !format->open || format->open(file, err);
    for (size_t i = 1; i < file->path_count; i++) {
        file->stamp += stamp_of(file->paths[i]);
    }
    return ok;
}

bool im_model_file_check(const im_model_file *file, im_error *err)
{
    uint64_t stamp = 0;
    for (size_t i = 0; i < file->path_count; i++) {
        stamp += stamp_of(file->paths[i]);
    }
    return stamp == file->stamp
        || im_fail(err, "%s changed during the run; measure a copy that nothing writes to",
                   file->paths[0]);
}

void im_model_file_close(im_model_file *file)
{
    if (file->content) {
        file->format->close(file);
    }
    for (size_t i = 0; i < file->path_count; i++) {
        free(file->paths[i]);
    }
    free(file->paths);
    json_decref(file->config);
    im_signature_free(&file->signature);
    *file = (im_model_file){0};
}

bool im_format_list_companions(const char *path, json_t *places, im_error *err)
{
    const im_format *format = im_format_by_name(path);
    im_file file = {0};
    if (format && format->weights_ending) {
        const char *name = im_path_name(path);
        json_array_append_new(places, json_sprintf("%.*s%s", (int)(strrchr(name, '.') - name), name,
                                                   format->weights_ending));
    }
    bool ok = !format || !format->list_companions
           || (im_format_find(path, &format, err) && im_file_map(path, &file, err)
               && (format->list_companions(file.bytes, places, err)
                   || im_error_context(err, "%s", path)));
    im_file_unmap(&file);
    return ok;
}
