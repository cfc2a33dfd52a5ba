#include "format/tensor/npz.h"

#include "base/file.h"
#include "base/str.h"
#include "format/tensor/npy.h"

#include <string.h>
#include <unistd.h>
#include <zip.h>

enum {
    /* Deflate shrinks nothing by more than this. */
    GREATEST_RATIO = 1032
};

static bool is_array(const zip_stat_t *entry)
{
    /* An archive made by the Finder has a shadow of each file. */
    return im_str_ends(entry->name, ".npy") && !im_str_starts(entry->name, "__MACOSX/");
}

static bool check_sizes(zip_t *archive, size_t archive_bytes, im_error *err)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double total = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0 || !is_array(&entry)) {
            continue;
        }
        if (entry.comp_method <= ZIP_CM_DEFLATE && entry.size / GREATEST_RATIO > archive_bytes) {
            return im_fail(err, "%s: claims more data than the archive can hold; save it again",
                           entry.name);
        }
        total += (double)entry.size;
    }
    /* An array is held twice for a moment: unpacked, and as a tensor. */
    return total <= memory / 2
        || im_fail(err, "unpacks to %.0f MB, over half of the memory; use smaller arrays",
                   total / (1 << 20));
}

static bool unpack(zip_t *archive, const zip_stat_t *entry, uint8_t *data, im_error *err)
{
    zip_file_t *file = zip_fopen_index(archive, entry->index, 0);
    if (!file) {
        return im_fail(err, "%s; save it again with numpy.savez", zip_strerror(archive));
    }
    /* The checksum is tested on reading past the end. */
    uint8_t beyond = 0;
    bool ok = zip_fread(file, data, entry->size) == (zip_int64_t)entry->size
           && zip_fread(file, &beyond, 1) == 0;
    zip_fclose(file);
    return ok || im_fail(err, "is damaged; save it again with numpy.savez");
}

static bool load_entry(zip_t *archive, const zip_stat_t *entry, im_tensors *tensors, im_error *err)
{
    im_tensor tensor = {0};
    uint8_t *data = im_try_alloc(entry->size, 1, err);
    bool ok = data && unpack(archive, entry, data, err)
           && im_npy_parse((im_bytes){data, entry->size}, &tensor, err);
    free(data);
    if (ok) {
        tensor.name = im_str_copy_n(entry->name, strlen(entry->name) - strlen(".npy"));
        *IM_PUSH(tensors->items, tensors->count) = tensor;
    }
    return ok || im_error_context(err, "%s", entry->name);
}

static bool load_entries(zip_t *archive, im_tensors *tensors, im_error *err)
{
    size_t before = tensors->count;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0) {
            return im_fail(err, "%s; save it again with numpy.savez", zip_strerror(archive));
        }
        if (is_array(&entry) && !load_entry(archive, &entry, tensors, err)) {
            return false;
        }
    }
    return tensors->count > before || im_fail(err, "holds no arrays; save them with numpy.savez");
}

bool im_npz_load(const char *path, im_tensors *tensors, im_error *err)
{
    im_file file = {0};
    if (!im_file_map(path, &file, err)) {
        return false;
    }
    zip_source_t *source = zip_source_buffer_create(file.bytes.data, file.bytes.size, 0, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    bool ok = archive
                ? check_sizes(archive, file.bytes.size, err) && load_entries(archive, tensors, err)
                : im_fail(err, "is not a whole .npz file; save the arrays with numpy.savez");
    if (archive) {
        zip_discard(archive);
    } else {
        zip_source_free(source);
    }
    im_file_unmap(&file);
    return ok || im_error_context(err, "%s", path);
}
