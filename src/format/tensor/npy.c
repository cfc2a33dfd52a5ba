#include "format/tensor/npy.h"

#include "base/file.h"
#include "base/str.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_BYTES = sizeof magic - 1,
    ALIGNMENT = 64,
};

/* Rows that share a type are read alike, and the first is written. */
static const struct {
    char kind;
    uint8_t bytes;
    im_dtype dtype;
} types[] = {
    {'b', 1, IM_BOOL},        {'i', 1, IM_INT8},    {'i', 2, IM_INT16},   {'i', 4, IM_INT32},
    {'i', 8, IM_INT64},       {'u', 1, IM_UINT8},   {'u', 2, IM_UINT16},  {'u', 4, IM_UINT32},
    {'u', 8, IM_UINT64},      {'f', 2, IM_FLOAT16}, {'f', 4, IM_FLOAT32}, {'f', 8, IM_FLOAT64},
    {'c', 8, IM_COMPLEX64},   {'V', 1, IM_UINT8},   {'V', 2, IM_UINT16},  {'f', 1, IM_UINT8},
    {'c', 16, IM_COMPLEX128},
};

typedef struct {
    char kind;
    bool big_endian;
    bool fortran_order;
    size_t item_bytes;
    im_dtype dtype;
    im_shape shape;
    im_bytes data;
} npy_header;

static bool damaged(im_error *err)
{
    return im_fail(err, "the header is damaged; save the array again with numpy.save");
}

/* What follows a key and its colon in the header's dictionary, or "". */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, npy_header *header, im_error *err)
{
    if (*text != '\'' && *text != '"') {
        return *text == '[' ? im_fail(err, "holds records; save each field as an array of its own")
                            : damaged(err);
    }
    const char *name = text + 1;
    header->big_endian = *name == '>';
    const char *code = name + (*name && strchr("<>|=", *name));
    header->kind = *code;
    size_t width = *code && isdigit((unsigned char)code[1]) ? strtoull(code + 1, NULL, 10) : 0;
    if (header->kind == 'O') {
        return im_fail(err, "holds pickled Python objects, which are never loaded; save it with "
                            "a numeric type, or with astype(str) for text");
    }
    if (header->kind == 'U' || header->kind == 'S') {
        header->dtype = IM_STRING;
        return im_size_mul(width, header->kind == 'U' ? 4 : 1, &header->item_bytes) || damaged(err);
    }
    for (size_t i = 0; i < IM_COUNT(types); i++) {
        if (types[i].kind == header->kind && types[i].bytes == width) {
            header->dtype = types[i].dtype;
            header->item_bytes = width;
            return true;
        }
    }
    return im_fail(err, "its type, %.*s, is not one that models take; convert it with astype",
                   (int)IM_MIN(strcspn(name, "'\""), 20), name);
}

static bool parse_shape(const char *text, im_shape *shape, im_error *err)
{
    if (*text != '(') {
        return damaged(err);
    }
    text += 1 + strspn(text + 1, " ");
    while (isdigit((unsigned char)*text)) {
        if (shape->rank == IM_MAX_RANK) {
            return im_fail(err, "has more than %d dimensions; reshape it", IM_MAX_RANK);
        }
        char *end = NULL;
        shape->dims[shape->rank++] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    return *text == ')' || damaged(err);
}

static bool check_size(const npy_header *header, im_error *err)
{
    size_t needed = 0;
    if (!im_shape_bytes(&header->shape, IM_UINT8, &needed)
        || !im_size_mul(needed, IM_MAX(header->item_bytes, 1), &needed)) {
        return damaged(err);
    }
    /* Strings of no width take no room, so nothing else bounds their number. */
    size_t room = header->item_bytes ? header->data.size : (size_t)1 << 20;
    return needed <= room
        || im_fail(err, "is cut short: its shape needs %zu bytes and %zu are there; save it again",
                   needed, header->data.size);
}

static bool parse_header(im_bytes bytes, npy_header *header, im_error *err)
{
    if (bytes.size < MAGIC_BYTES + 6 || memcmp(bytes.data, magic, MAGIC_BYTES) != 0) {
        return bytes.size >= 2 && memcmp(bytes.data, "PK", 2) == 0
                 ? im_fail(err, "is an archive, not one array; save the array with numpy.save")
                 : im_fail(err, "is not a .npy file; save the array with numpy.save");
    }
    size_t start = MAGIC_BYTES + 2 + (bytes.data[MAGIC_BYTES] == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = start; i > MAGIC_BYTES + 2; i--) {
        length = length << 8 | bytes.data[i - 1];
    }
    if (length > bytes.size - start) {
        return damaged(err);
    }
    char *dictionary = im_str_copy_n((const char *)bytes.data + start, length);
    header->data = (im_bytes){bytes.data + start + length, bytes.size - start - length};
    header->fortran_order = im_str_starts(value_of(dictionary, "fortran_order"), "True");
    bool ok = parse_type(value_of(dictionary, "descr"), header, err)
           && parse_shape(value_of(dictionary, "shape"), &header->shape, err)
           && check_size(header, err);
    free(dictionary);
    return ok;
}

/* Where the file keeps the element that is `index` in row-major order. */
static const uint8_t *element(const npy_header *header, size_t index)
{
    size_t place = header->fortran_order ? 0 : index;
    for (size_t axis = header->shape.rank; header->fortran_order && axis-- > 0;) {
        size_t size = (size_t)header->shape.dims[axis];
        place = place * size + index % size;
        index /= size;
    }
    return header->data.data + place * header->item_bytes;
}

static bool copy_numbers(const npy_header *header, im_tensor *tensor, im_error *err)
{
    if (!im_tensor_create(tensor, NULL, header->dtype, &header->shape, err)) {
        return false;
    }
    if (!header->big_endian && !header->fortran_order) {
        memcpy(tensor->data, header->data.data, tensor->bytes);
        return true;
    }
    size_t width = header->item_bytes;
    /* Flipping these bits of an offset reverses a number, or each half of a complex one. */
    size_t flip = header->big_endian ? width / (header->kind == 'c' ? 2 : 1) - 1 : 0;
    uint8_t *out = tensor->data;
    for (size_t i = 0, count = im_shape_count(&header->shape); i < count; i++) {
        const uint8_t *item = element(header, i);
        for (size_t byte = 0; byte < width; byte++) {
            *out++ = item[byte ^ flip];
        }
    }
    return true;
}

static bool add_code_point(im_buffer *text, const uint8_t *unit, bool big_endian)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    uint32_t c = 0;
    for (size_t i = 0; i < 4; i++) {
        c = c << 8 | unit[big_endian ? i : 3 - i];
    }
    size_t rest = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    im_buffer_putc(text, (char)(leads[rest] | c >> (6 * rest)));
    while (rest--) {
        im_buffer_putc(text, (char)(0x80 | (c >> (6 * rest) & 0x3F)));
    }
    return c <= 0x10FFFF && (c < 0xD800 || c > 0xDFFF);
}

static bool add_string(const npy_header *header, size_t index, im_buffer *text, im_error *err)
{
    const uint8_t *item = element(header, index);
    size_t start = text->size;
    bool ok = true;
    if (header->kind == 'S') {
        im_buffer_add(text, item, header->item_bytes);
    }
    for (size_t at = 0; ok && header->kind == 'U' && at < header->item_bytes; at += 4) {
        ok = add_code_point(text, item + at, header->big_endian);
    }
    while (text->size > start && text->data[text->size - 1] == '\0') {
        text->size--;
    }
    im_buffer_putc(text, '\0');
    return (ok && start + strlen(text->data + start) + 1 == text->size)
        || im_fail(err, "string %zu holds a NUL or an invalid character; remove it", index);
}

static bool copy_strings(const npy_header *header, im_tensor *tensor, im_error *err)
{
    im_buffer text = {0};
    bool ok = true;
    for (size_t i = 0, count = im_shape_count(&header->shape); ok && i < count; i++) {
        ok = add_string(header, i, &text, err);
    }
    im_tensor view = {
        .dtype = IM_STRING, .shape = header->shape, .data = text.data, .bytes = text.size};
    ok = ok && im_tensor_copy(tensor, &view, err);
    im_buffer_free(&text);
    return ok;
}

bool im_npy_parse(im_bytes bytes, im_tensor *tensor, im_error *err)
{
    npy_header header = {0};
    *tensor = (im_tensor){0};
    return parse_header(bytes, &header, err)
        && (header.dtype == IM_STRING ? copy_strings : copy_numbers)(&header, tensor, err);
}

bool im_npy_load(const char *path, im_tensor *tensor, im_error *err)
{
    im_file file = {0};
    *tensor = (im_tensor){0};
    bool ok = im_file_map(path, &file, err)
           && (im_npy_parse(file.bytes, tensor, err) || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    return ok;
}

static void add_header(im_buffer *out, char kind, size_t width, const im_shape *shape)
{
    im_buffer_add(out, magic, MAGIC_BYTES);
    im_buffer_add(out, "\1\0\0\0", 4);
    size_t start = out->size;
    im_buffer_printf(out, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                     width == 1 && kind != 'U' ? '|' : '<', kind, width);
    for (size_t i = 0; i < shape->rank; i++) {
        im_buffer_printf(out, "%s%" PRId64, i ? ", " : "", shape->dims[i]);
    }
    im_buffer_puts(out, shape->rank == 1 ? ",), }" : "), }");
    im_buffer_printf(out, "%*s\n", (int)(ALIGNMENT - 1 - out->size % ALIGNMENT), "");
    out->data[start - 2] = (char)((out->size - start) & 0xFF);
    out->data[start - 1] = (char)((out->size - start) >> 8);
}

/* Adds the text as UTF-32 unless `out` is NULL, and returns how many characters it has. */
static size_t widen(const char *text, im_buffer *out)
{
    size_t count = 0;
    for (im_bytes rest = {(const uint8_t *)text, strlen(text)}; rest.size; count++) {
        uint32_t c = 0;
        size_t length = im_utf8_decode(rest, &c);
        c = length ? c : 0xFFFD;
        length = IM_MAX(length, 1);
        if (out) {
            im_buffer_add(out, &c, sizeof c);
        }
        rest = (im_bytes){rest.data + length, rest.size - length};
    }
    return count;
}

static void add_strings(im_buffer *out, const im_tensor *tensor)
{
    const char *first = tensor->data;
    size_t width = 1;
    for (size_t at = 0; at < tensor->bytes; at += strlen(first + at) + 1) {
        size_t length = widen(first + at, NULL);
        width = IM_MAX(width, length);
    }
    add_header(out, 'U', width, &tensor->shape);
    for (size_t at = 0; at < tensor->bytes; at += strlen(first + at) + 1) {
        for (size_t length = widen(first + at, out); length < width; length++) {
            im_buffer_add(out, "\0\0\0", 4);
        }
    }
}

static void add_widened(im_buffer *out, const im_tensor *tensor)
{
    double least = 0;
    double greatest = 0;
    im_dtype_range(tensor->dtype, &least, &greatest);
    bool is_float = im_dtype_is_float(tensor->dtype);
    add_header(out,
               (char)(is_float    ? 'f'
                      : least < 0 ? 'i'
                                  : 'u'),
               is_float ? 4 : 1, &tensor->shape);
    for (size_t i = 0, count = im_shape_count(&tensor->shape); i < count; i++) {
        float value = (float)im_dtype_get(tensor->dtype, tensor->data, i);
        if (is_float) {
            im_buffer_add(out, &value, sizeof value);
        } else {
            im_buffer_putc(out, (char)(int)value);
        }
    }
}

bool im_npy_save(const char *path, const im_tensor *tensor, im_error *err)
{
    if (tensor->kind != IM_VALUE_TENSOR || tensor->dtype == IM_DTYPE_UNKNOWN) {
        return im_fail(err, "cannot write %s: a .npy file holds only one dense tensor", path);
    }
    im_buffer out = {0};
    size_t row = 0;
    while (row < IM_COUNT(types) && types[row].dtype != tensor->dtype) {
        row++;
    }
    if (tensor->dtype == IM_STRING) {
        add_strings(&out, tensor);
    } else if (row == IM_COUNT(types)) {
        add_widened(&out, tensor);
    } else {
        add_header(&out, types[row].kind, types[row].bytes, &tensor->shape);
        im_buffer_add(&out, tensor->data, tensor->bytes);
    }
    bool ok = im_file_write(path, im_buffer_bytes(&out), err);
    im_buffer_free(&out);
    return ok;
}
