#include "base/jsonprint.h"

#include "base/file.h"

static void print_value(im_buffer *out, const json_t *value, int depth);

static int append(const char *text, size_t size, void *out)
{
    im_buffer_add(out, text, size);
    return 0;
}

static void new_line(im_buffer *out, int depth)
{
    im_buffer_printf(out, "\n%*s", 2 * depth, "");
}

static void print_array(im_buffer *out, const json_t *array, int depth)
{
    const json_t *first = json_array_get(array, 0);
    bool nested = json_is_object(first) || json_is_array(first);
    im_buffer_putc(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        im_buffer_puts(out, i ? "," : "");
        if (nested) {
            new_line(out, depth + 1);
        }
        print_value(out, json_array_get(array, i), depth + 1);
    }
    if (nested) {
        new_line(out, depth);
    }
    im_buffer_putc(out, ']');
}

static void print_object(im_buffer *out, json_t *object, int depth)
{
    const char *separator = "{";
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        json_t *name = im_json_from_text(key);
        im_buffer_puts(out, separator);
        new_line(out, depth + 1);
        print_value(out, name, depth);
        im_buffer_puts(out, ": ");
        print_value(out, value, depth + 1);
        json_decref(name);
        separator = ",";
    }
    new_line(out, depth);
    im_buffer_putc(out, '}');
}

static void print_value(im_buffer *out, const json_t *value, int depth)
{
    if (json_is_integer(value)) {
        im_buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_array(value)) {
        print_array(out, value, depth);
    } else if (json_object_size(value)) {
        print_object(out, (json_t *)value, depth);
    } else {
        json_dump_callback(value, append, out, JSON_ENCODE_ANY);
    }
}

void im_json_print(im_buffer *out, const json_t *value)
{
    print_value(out, value, 0);
    im_buffer_putc(out, '\n');
}

bool im_json_save(const char *path, const json_t *value, im_error *err)
{
    im_buffer text = {0};
    im_json_print(&text, value);
    bool ok = im_file_write(path, im_buffer_bytes(&text), err);
    im_buffer_free(&text);
    return ok;
}
