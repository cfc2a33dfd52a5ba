#include "workload/tokenizer/implementation.h"

#include "base/sha256.h"
#include "base/str.h"
#include "format/python/python.h"
#include "runtime/tokenizer/tokenizer.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    const char *form;
    const char *package;
    bool two_parts;
} libraries[IM_LIBRARY_COUNT] = {
    [IM_LIBRARY_NATIVE] = {"native", "NAME|FILE", NULL, false},
    [IM_LIBRARY_TIKTOKEN] = {"tiktoken", "NAME", "tiktoken", false},
    [IM_LIBRARY_HF] = {"hf", "NAME|FILE", "tokenizers", false},
    [IM_LIBRARY_CRAYON] = {"crayon", "DEVICE:PROFILE", "xerv-crayon", true},
    [IM_LIBRARY_PYTHON] = {"python", "MODULE:FACTORY", NULL, true},
};

static bool refuse_name(const char *name, im_error *err)
{
    im_buffer forms = {0};
    for (size_t i = 0; i < IM_LIBRARY_COUNT; i++) {
        im_buffer_separate(&forms, i + 1 < IM_LIBRARY_COUNT ? ", " : " or ");
        im_buffer_printf(&forms, "%s:%s", libraries[i].name, libraries[i].form);
    }
    im_error_write(err, "\"%s\" names no tokenizer; write %s, and give texts with --text", name,
                   forms.data);
    im_buffer_free(&forms);
    return false;
}

bool im_implementation_parse(const char *name, im_implementation *way, im_error *err)
{
    size_t length = strcspn(name, ":");
    size_t i = 0;
    *way = (im_implementation){.name = im_str_copy(name)};
    while (i < IM_LIBRARY_COUNT
           && (strlen(libraries[i].name) != length
               || strncasecmp(libraries[i].name, name, length) != 0)) {
        i++;
    }
    if (i == IM_LIBRARY_COUNT) {
        return refuse_name(name, err);
    }
    way->library = (im_library)i;
    way->target = way->name + length + (name[length] == ':');
    const char *colon = strchr(way->target, ':');
    bool whole =
        libraries[i].two_parts ? colon && colon > way->target && colon[1] : *way->target != 0;
    return whole
        || im_fail(err, "\"%s\" is incomplete; write %s:%s", name, libraries[i].name,
                   libraries[i].form);
}

/* One vocabulary may go by several names, so it is known by its content. */
static bool find_file(im_implementation *way, im_error *err)
{
    im_sha256 hash = {0};
    uint64_t bytes = 0;
    bool ok = im_tokenizer_locate(way->target, &way->file, err)
           && im_sha256_files((const char *const *)&way->file.path, 1, &hash, &bytes, err);
    way->vocabulary = ok ? im_str_copy(hash.hex) : NULL;
    return ok;
}

bool im_implementation_locate(im_implementation *way, im_error *err)
{
    switch (way->library) {
    case IM_LIBRARY_NATIVE: return find_file(way, err);
    case IM_LIBRARY_TIKTOKEN:
        /* Other encodings come from plug-ins, or from files of another kind. */
        return !im_str_ends(way->target, "k_base") || find_file(way, err);
    case IM_LIBRARY_HF:
        /* Without a tokenizer.json, transformers may still build one from older files. */
        if (!find_file(way, err)) {
            way->reason = im_str_copy(err->message);
            return !im_str_ends(way->target, ".json");
        }
        return !way->file.encoding
            || im_fail(err, "is a vocabulary of tiktoken's; use tiktoken: or native: for it");
    case IM_LIBRARY_CRAYON:
        way->vocabulary = im_str_format("crayon%s", strchr(way->target, ':'));
        return true;
    default: return im_python_check_function(way->target, err);
    }
}

const char *im_implementation_package(const im_implementation *way)
{
    return libraries[way->library].package;
}

int im_implementation_authority(const im_implementation *way)
{
    switch (way->library) {
    case IM_LIBRARY_PYTHON: return 0;
    case IM_LIBRARY_NATIVE: return 1;
    case IM_LIBRARY_CRAYON: return im_str_starts(way->target, "cpu:") ? 2 : 1;
    default: return 2;
    }
}

bool im_implementation_add_stage(const im_implementation *way, const json_t *params,
                                 const json_t *extra, im_job *job, im_error *err)
{
    json_t *keys = extra ? json_deep_copy(extra) : json_object();
    im_json_set_text(keys, "encoding", way->file.encoding);
    bool ok = false;
    if (way->library == IM_LIBRARY_NATIVE) {
        ok = im_job_add_stage(job, &im_tokenizer_runtime, "tokenizer", way->file.path, params, keys,
                              err);
    } else {
        im_json_set_text(keys, "library", libraries[way->library].name);
        im_json_set_text(keys, "file", way->file.path);
        im_json_set_text(keys, "why_no_file", way->reason);
        ok = im_job_add_stage(job, &im_python_tokenizer, "tokenizer", way->target, params, keys,
                              err);
    }
    json_decref(keys);
    return ok;
}

void im_implementation_free(im_implementation *way)
{
    free(way->name);
    free(way->file.path);
    free(way->vocabulary);
    free(way->reason);
    *way = (im_implementation){0};
}

bool im_text_sets_add(im_input_sets *sets, im_bytes text, size_t batch, im_error *err)
{
    size_t count = IM_MAX(batch, 1);
    char *data = im_try_alloc(count, text.size + 1, err);
    if (!data) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(data + i * (text.size + 1), text.data, text.size);
    }
    im_tensors *set = IM_PUSH(sets->sets, sets->count);
    *IM_PUSH(set->items, set->count) = (im_tensor){.name = im_str_copy("text"),
                                                   .dtype = IM_STRING,
                                                   .shape = {batch > 0, {(int64_t)batch}},
                                                   .data = data,
                                                   .bytes = count * (text.size + 1)};
    return true;
}
