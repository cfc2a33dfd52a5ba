#include "format/gguf/gguf.h"

#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "format/gguf/header.h"

#include <string.h>

static bool read_part(const char *path, im_gguf_header *header, im_error *err)
{
    im_file mapped = {0};
    bool ok = im_file_map(path, &mapped, err)
           && (im_gguf_header_read(mapped.bytes, header, err) || im_error_context(err, "%s", path));
    im_file_unmap(&mapped);
    return ok;
}

/* llama.cpp finds the other parts by the name of the first. */
static bool read_other_parts(im_model_file *file, im_gguf_header *header, im_error *err)
{
    const char *first = file->paths[0];
    const unsigned long long parts = header->parts;
    char *ending = im_str_format("-00001-of-%05llu.gguf", parts);
    bool ok =
        (header->part == 0 && im_str_ends(first, ending))
        || im_fail(err, "%s is one of %llu parts of a model; name the first, which must end in %s",
                   first, parts, ending);
    for (unsigned long long part = 2; ok && part <= parts; part++) {
        char *path = im_str_format("%.*s-%05llu-of-%05llu.gguf",
                                   (int)(strlen(first) - strlen(ending)), first, part, parts);
        *IM_PUSH(file->paths, file->path_count) = path;
        ok = (im_file_exists(path)
              || im_fail(err, "%s is missing; put all %llu parts of the model in one folder", path,
                         parts))
          && read_part(path, header, err);
    }
    free(ending);
    return ok;
}

static bool open_file(im_model_file *file, im_error *err)
{
    im_gguf_header *header = file->content = im_alloc(1, sizeof *header);
    return read_part(file->paths[0], header, err)
        && (header->parts <= 1 || read_other_parts(file, header, err))
        && (header->tensors
            || im_fail(err, "%s holds no weights; name a whole model", file->paths[0]));
}

static void close_file(im_model_file *file)
{
    free(file->content);
}

static void summarise(const im_model_file *file, im_buffer *out)
{
    const im_gguf_header *h = file->content;
    uint64_t bytes = h->dense_bytes + h->expert_bytes + h->embedding_bytes + h->lookup_bytes;
    im_buffer_printf(out, "%s, %s parameters of %.1f bits, a context of %llu tokens",
                     h->architecture, im_units_count(h->parameters).text,
                     8 * (double)bytes / IM_MAX(h->parameters, 1), (unsigned long long)h->context);
}

bool im_gguf_step_bytes(const char *path, uint64_t *bytes, im_error *err)
{
    im_model_file file = {0};
    *IM_PUSH(file.paths, file.path_count) = im_str_copy(path);
    bool ok = open_file(&file, err);
    const im_gguf_header *h = file.content;
    *bytes = h->dense_bytes + (h->has_output ? 0 : h->embedding_bytes)
           + (h->experts ? h->expert_bytes / h->experts * h->active : h->expert_bytes);
    close_file(&file);
    while (file.path_count) {
        free(file.paths[--file.path_count]);
    }
    free(file.paths);
    return ok;
}

const im_format im_gguf_format = {
    .name = "gguf",
    .title = "GGUF",
    .endings = (const char *const[]){".gguf", NULL},
    .recognises = im_gguf_recognises,
    .open = open_file,
    .close = close_file,
    .summarise = summarise,
};
