/* Drives the readers of users' files.
 *   read_file text FILE | json FILE     prints what was read
 *   read_file npy FILE OUT              loads an array and saves it again
 *   read_file npz FILE FOLDER           saves each array there, by number, and prints its name */
#include "base/jsonfile.h"
#include "base/str.h"
#include "base/textfile.h"
#include "format/tensor/npy.h"
#include "format/tensor/npz.h"

#include <stdio.h>

static bool print_text(const char *path, im_error *err)
{
    im_buffer text = {0};
    const char *guess = NULL;
    bool ok = im_textfile_read_guessing(path, &text, &guess, err);
    fputs(ok ? im_buffer_text(&text) : "", stdout);
    fputs(guess ? guess : "", stderr);
    im_buffer_free(&text);
    return ok;
}

static bool print_json(const char *path, im_error *err)
{
    json_t *json = NULL;
    bool ok = im_jsonfile_load(path, &json, err);
    json_dumpf(json, stdout, JSON_ENCODE_ANY | JSON_SORT_KEYS);
    json_decref(json);
    return ok;
}

static bool copy_array(const char *path, const char *out, im_error *err)
{
    im_tensor tensor = {0};
    bool ok = im_npy_load(path, &tensor, err) && im_npy_save(out, &tensor, err);
    im_tensor_free(&tensor);
    return ok;
}

static bool unpack_arrays(const char *path, const char *folder, im_error *err)
{
    im_tensors tensors = {0};
    bool ok = im_npz_load(path, &tensors, err);
    for (size_t i = 0; ok && i < tensors.count; i++) {
        char *out = im_str_format("%s/%zu.npy", folder, i);
        puts(tensors.items[i].name);
        ok = im_npy_save(out, &tensors.items[i], err);
        free(out);
    }
    im_tensors_free(&tensors);
    return ok;
}

int main(int argc, char **argv)
{
    im_error err = {"wrong usage"};
    bool ok = false;
    if (argc == 3) {
        ok = (im_str_equal(argv[1], "text") ? print_text : print_json)(argv[2], &err);
    } else if (argc == 4) {
        ok = (im_str_equal(argv[1], "npy") ? copy_array : unpack_arrays)(argv[2], argv[3], &err);
    }
    if (!ok) {
        fprintf(stderr, "%s\n", err.message);
    }
    return ok ? 0 : 2;
}
