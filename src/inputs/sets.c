#include "inputs/sets.h"

#include "base/file.h"
#include "base/str.h"
#include "format/tensor/npy.h"
#include "format/tensor/npz.h"
#include "format/tensor/proto.h"
#include "inputs/stem.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    char **names;
    size_t count;
} listing;

/* Shorter names first, so that set_2 comes before set_10. */
static int compare_names(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    size_t lengths[] = {strlen(left), strlen(right)};
    return lengths[0] == lengths[1] ? strcmp(left, right) : lengths[0] < lengths[1] ? -1 : 1;
}

static bool list_folder(const char *folder, listing *list, im_error *err)
{
    bool ok = im_file_list(folder, &list->names, &list->count, err);
    if (list->count) {
        qsort(list->names, list->count, sizeof *list->names, compare_names);
    }
    return ok;
}

static void free_listing(listing *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->names[i]);
    }
    free(list->names);
}

static bool is_tensor_file(const char *name)
{
    return im_str_ends(name, ".npy") || im_str_ends(name, ".pb");
}

static bool lacks_in_numpy(im_dtype dtype)
{
    return dtype >= IM_BFLOAT16;
}

/* A type that NumPy lacks comes as its bits, or as a wider type that holds its values. */
static bool narrow(im_tensor *tensor, im_dtype dtype, im_error *err)
{
    if (im_dtype_is_integer(tensor->dtype) && im_dtype_is_float(dtype)
        && im_dtype_bits(tensor->dtype) == im_dtype_bits(dtype)) {
        tensor->dtype = dtype;
    }
    if (tensor->dtype == dtype || lacks_in_numpy(tensor->dtype)
        || (im_dtype_is_float(dtype) ? tensor->dtype != IM_FLOAT32
                                     : im_dtype_bits(tensor->dtype) != 8)) {
        return true;
    }
    im_tensor narrowed = {0};
    if (!im_tensor_create(&narrowed, NULL, dtype, &tensor->shape, err)) {
        return false;
    }
    for (size_t i = im_shape_count(&tensor->shape); i > 0; i--) {
        im_dtype_set(dtype, narrowed.data, i - 1, im_dtype_get(tensor->dtype, tensor->data, i - 1));
    }
    im_tensor_free(tensor);
    *tensor = narrowed;
    return true;
}

static bool check_tensor(im_port *port, im_tensor *tensor, const char *source, im_error *err)
{
    port->dtype = port->dtype == IM_DTYPE_UNKNOWN ? tensor->dtype : port->dtype;
    if (lacks_in_numpy(port->dtype) && !narrow(tensor, port->dtype, err)) {
        return false;
    }
    if (tensor->dtype == port->dtype) {
        return im_given_check_shape(port, &tensor->shape, source, err);
    }
    im_buffer wanted = {0};
    im_buffer got = {0};
    im_port_print(&wanted, port);
    im_shape_print(&got, &tensor->shape);
    im_error_write(err, "input \"%s\" is %s, but %s holds %s%s; save it as %s", port->name,
                   wanted.data, source, im_dtype_name(tensor->dtype), got.data,
                   im_dtype_name(port->dtype));
    im_buffer_free(&wanted);
    im_buffer_free(&got);
    return false;
}

static bool check_map(im_port *port, im_tensor *value, const char *source, im_error *err)
{
    const im_tensor *keys = value->items;
    value->kind = IM_VALUE_MAP;
    value->dtype = port->dtype;
    if (value->item_count != 2 || keys->dtype != port->key_dtype
        || !im_shape_equal(&keys->shape, &value->items[1].shape)) {
        return im_fail(err,
                       "input \"%s\" is a map, but %s does not hold one; give a .pb sequence of "
                       "its %s keys and as many values, as --save-inputs writes",
                       port->name, source, im_dtype_name(port->key_dtype));
    }
    return check_tensor(port, &value->items[1], source, err);
}

/* Takes the tensor over. One tensor given for a sequence is its only item. */
static bool adopt(im_port *port, im_tensor *tensor, const char *source, im_data *data,
                  im_error *err)
{
    if (data->source) {
        im_tensor_free(tensor);
        return im_fail(err, "both %s and %s give input \"%s\"; remove one", data->source, source,
                       port->name);
    }
    *data = (im_data){*tensor, im_str_copy(source)};
    *tensor = (im_tensor){0};
    im_tensor *value = &data->tensor;
    if (port->kind == IM_VALUE_MAP) {
        return check_map(port, value, source, err);
    }
    if (port->kind == IM_VALUE_SEQUENCE && value->kind == IM_VALUE_TENSOR) {
        im_tensor item = *value;
        *value = (im_tensor){.kind = IM_VALUE_SEQUENCE};
        *IM_PUSH(value->items, value->item_count) = item;
    }
    bool ok = value->kind != IM_VALUE_TENSOR || check_tensor(port, value, source, err);
    for (size_t i = 0; ok && i < value->item_count; i++) {
        ok = check_tensor(port, &value->items[i], source, err);
    }
    value->dtype = port->dtype;
    return ok;
}

/* The array with the input's name, or the only one. */
static bool load_member(const char *path, const char *name, im_tensor *tensor, im_error *err)
{
    im_tensors all = {0};
    bool ok = im_npz_load(path, &all, err);
    im_tensor *member = all.count == 1 ? all.items : im_tensors_find(&all, name);
    if (ok && member) {
        *tensor = *member;
        *member = (im_tensor){0};
    } else if (ok) {
        ok = im_fail(err, "%s has no array \"%s\"; name it so, or save it alone", path, name);
    }
    im_tensors_free(&all);
    return ok;
}

bool im_given_load_file(im_given *given, size_t input, const char *path, im_data *data,
                        im_error *err)
{
    im_port *port = &given->ports[input];
    im_tensor tensor = {0};
    bool ok = im_str_ends(path, ".pb")  ? im_proto_load(path, port, &tensor, err)
            : im_str_ends(path, ".npz") ? load_member(path, port->name, &tensor, err)
                                        : im_npy_load(path, &tensor, err);
    return ok && adopt(port, &tensor, path, data, err);
}

static im_data *add_set(im_given *given)
{
    return *IM_PUSH(given->sets, given->set_count) = im_alloc(given->count, sizeof(im_data));
}

/* ONNX's test data and numpy.savez number what has no name. */
static bool find_input(const im_given *given, const char *name, size_t *input)
{
    const char *number =
        im_str_starts(name, "input_") || im_str_starts(name, "arr_") ? strchr(name, '_') + 1 : "";
    return im_given_find(given, name, input)
        || (isdigit((unsigned char)*number) && im_given_find(given, number, input));
}

static bool load_archive(im_given *given, const char *path, im_error *err)
{
    im_tensors all = {0};
    im_data *set = add_set(given);
    bool ok =
        im_npz_load(path, &all, err)
        && (all.count || im_fail(err, "%s holds no arrays; save the inputs in it by name", path));
    for (size_t i = 0, input = 0; ok && i < all.count; i++) {
        if (find_input(given, all.items[i].name, &input)) {
            ok = adopt(&given->ports[input], &all.items[i], path, &set[input], err);
        } else {
            im_given_pass_over(given, path, all.items[i].name);
        }
    }
    im_tensors_free(&all);
    return ok;
}

/* A .pb file's own name for its tensor outranks the file's. */
static bool find_stored_name(const im_given *given, const char *path, size_t *input)
{
    im_file file = {0};
    im_proto_tensor proto = {0};
    im_error ignored;
    bool named = im_str_ends(path, ".pb") && im_file_map(path, &file, &ignored)
              && im_proto_describe(file.bytes, &proto) && proto.name.size;
    const json_t *place =
        named ? json_object_getn(given->places, (const char *)proto.name.data, proto.name.size)
              : NULL;
    *input = (size_t)json_integer_value(place);
    im_file_unmap(&file);
    return place != NULL;
}

static bool load_entry(im_given *given, const char *path, im_data *set, im_error *err)
{
    char *name = im_stem_name_in(im_path_name(path));
    size_t input = 0;
    bool ok = true;
    bool expected_output = im_str_starts(name, "output_") && !im_given_find(given, name, &input);
    if (!expected_output
        && (find_stored_name(given, path, &input) || find_input(given, name, &input))) {
        ok = im_given_load_file(given, input, path, &set[input], err);
    } else if (!expected_output) {
        im_given_pass_over(given, path, name);
    }
    free(name);
    return ok;
}

/* The tensor files of a folder are one set; each archive and, at the top, each folder is another.
 */
static bool load_folder(im_given *given, const char *folder, bool top, im_error *err)
{
    listing list = {0};
    im_data *set = NULL;
    bool ok = list_folder(folder, &list, err);
    for (size_t i = 0; ok && i < list.count; i++) {
        char *path = im_path_join(folder, list.names[i]);
        if (im_file_is_folder(path)) {
            ok = !top || im_str_equal(list.names[i], "__MACOSX")
              || load_folder(given, path, false, err);
        } else if (im_str_ends(path, ".npz")) {
            ok = load_archive(given, path, err);
        } else if (is_tensor_file(path)) {
            set = set ? set : add_set(given);
            ok = load_entry(given, path, set, err);
        }
        free(path);
    }
    free_listing(&list);
    return ok;
}

static bool load_path(im_given *given, const char *path, im_error *err)
{
    size_t before = given->set_count;
    if (im_file_is_folder(path)) {
        return load_folder(given, path, true, err)
            && (given->set_count > before
                || im_fail(err, "--inputs: %s holds no .npy, .npz or .pb files", path));
    }
    if (!is_tensor_file(path)) {
        return load_archive(given, path, err);
    }
    im_data *set = add_set(given);
    return given->count == 1 || !im_file_exists(path)
             ? given->count == 0 || im_given_load_file(given, 0, path, set, err)
             : load_entry(given, path, set, err);
}

bool im_given_add_supplied(im_given *given, const im_tensors *tensors, im_error *err)
{
    const char *source = given->request->supplied_source;
    im_data *set = add_set(given);
    bool ok = true;
    for (size_t i = 0, input = 0; ok && i < tensors->count; i++) {
        im_tensor copy = {0};
        if (im_given_find(given, tensors->items[i].name, &input)) {
            ok = im_tensor_copy(&copy, &tensors->items[i], err)
              && adopt(&given->ports[input], &copy, source, &set[input], err);
        } else {
            im_given_pass_over(given, source, tensors->items[i].name);
        }
    }
    return ok;
}

bool im_given_load_sets(im_given *given, im_error *err)
{
    const im_input_request *request = given->request;
    bool ok = true;
    for (size_t i = 0; ok && i < request->supplied_count; i++) {
        ok = im_given_add_supplied(given, &request->supplied[i], err);
    }
    for (size_t i = 0; ok && !request->supplied_count && i < json_array_size(request->sets); i++) {
        ok = load_path(given, json_string_value(json_array_get(request->sets, i)), err);
    }
    if (given->set_count == 0) {
        add_set(given);
    }
    return ok;
}

static void imply(im_signature *signature, const char *name)
{
    name += im_str_starts(name, "arr_") ? strlen("arr_") : 0;
    IM_PUSH(signature->inputs, signature->input_count)->name = im_str_copy(name);
}

static void imply_each(im_signature *signature, const im_tensors *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        imply(signature, tensors->items[i].name);
    }
}

static bool imply_from_path(im_signature *signature, const char *path, int depth, im_error *err)
{
    im_tensors arrays = {0};
    listing list = {0};
    bool ok = true;
    if (im_file_is_folder(path)) {
        ok = depth == 2 || list_folder(path, &list, err);
    } else if (is_tensor_file(path)) {
        char *name = depth ? im_stem_name_in(im_path_name(path)) : im_str_copy("0");
        imply(signature, name);
        free(name);
    } else if (depth == 0 || im_str_ends(path, ".npz")) {
        ok = im_npz_load(path, &arrays, err);
        imply_each(signature, &arrays);
    }
    for (size_t i = 0; ok && i < list.count; i++) {
        char *entry = im_path_join(path, list.names[i]);
        if (signature->input_count == 0 || is_tensor_file(entry)) {
            ok = imply_from_path(signature, entry, depth + 1, err);
        }
        free(entry);
    }
    im_tensors_free(&arrays);
    free_listing(&list);
    return ok;
}

bool im_given_imply_from_set(im_given *given, im_error *err)
{
    const char *path = json_string_value(json_array_get(given->request->sets, 0));
    if (given->request->supplied_count) {
        imply_each(&given->implied, given->request->supplied);
        return true;
    }
    return !path || imply_from_path(&given->implied, path, 0, err);
}

char *im_inputs_set_folder(const char *folder, size_t set, size_t count)
{
    return count > 1 ? im_str_format("%s/set_%zu", folder, set) : im_str_copy(folder);
}

bool im_inputs_save(const char *folder, const im_tensors *tensors, size_t set, size_t count,
                    im_error *err)
{
    char *place = im_inputs_set_folder(folder, set, count);
    bool ok = im_file_make_folders(place, err);
    for (size_t i = 0; ok && i < tensors->count; i++) {
        const im_tensor *tensor = &tensors->items[i];
        bool dense = tensor->kind == IM_VALUE_TENSOR;
        char *stem = im_stem_for(tensor->name, i);
        char *path = im_str_format("%s/%s.%s", place, stem, dense ? "npy" : "pb");
        ok = dense ? im_npy_save(path, tensor, err) : im_proto_save(path, tensor, err);
        free(path);
        free(stem);
    }
    free(place);
    return ok;
}
