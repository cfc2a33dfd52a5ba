#include "inputs/fill.h"

#include "base/random.h"
#include "base/str.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    LISTED_NUMBERS = 12,
    NUMBER_BYTES = 24,
};

static const char *const words[] = {
    "the",  "of",    "and",   "to",    "in",    "time",  "people", "water",
    "day",  "house", "world", "light", "small", "river", "number", "music",
    "work", "long",  "make",  "open",  "good",  "table", "green",  "window",
};

im_fill im_fill_constant(double value)
{
    return (im_fill){.kind = IM_FILL_LIST, .numbers = {value}, .count = 1};
}

im_fill im_fill_between(im_fill_kind kind, double low, double high)
{
    return low < high || kind == IM_FILL_COUNTING
             ? (im_fill){.kind = kind, .low = low, .high = high}
             : im_fill_constant(low);
}

static bool check_number(double number, im_dtype dtype, im_error *err)
{
    double least = 0;
    double greatest = 0;
    im_dtype_range(dtype, &least, &greatest);
    if (!im_dtype_is_float(dtype) && number != floor(number)) {
        return im_fail(err, "%s holds whole numbers, and %.16g is not one", im_dtype_name(dtype),
                       number);
    }
    if (number < least || number > greatest) {
        return im_fail(err, "%.16g is outside the range of %s, %g to %g", number,
                       im_dtype_name(dtype), least, greatest);
    }
    return im_dtype_is_float(dtype) || fabs(number) < 0x1p53
        || im_fail(err, "a number of 2^53 or more cannot be given exactly; put it in a .npy file");
}

bool im_fill_of_numbers(const double *numbers, size_t count, bool is_range, im_dtype dtype,
                        im_fill *fill, im_error *err)
{
    *fill = (im_fill){.kind = IM_FILL_LIST};
    bool ok = count <= IM_COUNT(fill->numbers)
           || im_fail(err, "a list takes %zu values at most; use a .npy file",
                      IM_COUNT(fill->numbers));
    for (; ok && fill->count < count; fill->count++) {
        fill->numbers[fill->count] = numbers[fill->count];
        ok = dtype == IM_STRING || check_number(numbers[fill->count], dtype, err);
    }
    if (!ok || !is_range) {
        return ok;
    }
    *fill = im_fill_between(im_dtype_is_float(dtype) ? IM_FILL_REAL : IM_FILL_WHOLE, numbers[0],
                            numbers[1]);
    return numbers[0] <= numbers[1]
        || im_fail(err, "the range runs backwards; give %g..%g", numbers[1], numbers[0]);
}

static bool parse_number(const char *text, size_t length, double *number, im_error *err)
{
    char *word = im_str_copy_n(text, length);
    char *end = NULL;
    bool truth = strcasecmp(word, "true") == 0;
    *number = strtod(word, &end);
    bool ok = end != word && end[strspn(end, " ")] == '\0' && isfinite(*number);
    if (truth || strcasecmp(word, "false") == 0) {
        *number = truth;
        ok = true;
    }
    ok = ok
      || im_fail(err,
                 "\"%s\" is neither a finite number nor a file; give a value, LOW..HIGH, "
                 "or a .npy, .npz or .pb file",
                 word);
    free(word);
    return ok;
}

bool im_fill_parse(const char *text, im_dtype dtype, im_fill *fill, im_error *err)
{
    const char *dots = strstr(text, "..");
    double numbers[IM_COUNT(fill->numbers) + 1];
    size_t count = 0;
    if (dtype == IM_STRING) {
        *fill = (im_fill){.kind = IM_FILL_TEXT, .text = text};
        return true;
    }
    if (dots && dots != text) {
        return parse_number(text, (size_t)(dots - text), &numbers[0], err)
            && parse_number(dots + 2, strlen(dots + 2), &numbers[1], err)
            && im_fill_of_numbers(numbers, 2, true, dtype, fill, err);
    }
    for (const char *at = text + (*text == '[');; at++) {
        size_t length = strcspn(at, *text == '[' ? ",]" : ",");
        if (!parse_number(at, length, &numbers[count++], err)) {
            return false;
        }
        at += length;
        if (*at != ',' || count == IM_COUNT(numbers)) {
            return im_fill_of_numbers(numbers, count, false, dtype, fill, err);
        }
    }
}

static void add_list(im_buffer *out, const im_fill *fill, size_t most)
{
    for (size_t i = 0; i < IM_MIN(fill->count, most); i++) {
        im_buffer_printf(out, "%s%.15g", i ? "," : "", fill->numbers[i]);
    }
    im_buffer_puts(out, fill->count > most ? ",..." : "");
}

bool im_fill_spell(im_buffer *out, const im_fill *fill)
{
    switch (fill->kind) {
    case IM_FILL_REAL:
    case IM_FILL_WHOLE: im_buffer_printf(out, "%.15g..%.15g", fill->low, fill->high); return true;
    case IM_FILL_LIST: add_list(out, fill, fill->count); return fill->count > 0;
    case IM_FILL_TEXT: im_buffer_puts(out, fill->text); return true;
    default: return false;
    }
}

static void describe_list(im_buffer *out, const im_fill *fill)
{
    if (fill->count == 0) {
        im_buffer_puts(out, "empty");
    } else if (fill->count == 1 && (fill->numbers[0] == 0 || fill->numbers[0] == 1)) {
        im_buffer_puts(out, fill->numbers[0] == 0 ? "zeros" : "ones");
    } else {
        im_buffer_puts(out, "= ");
        add_list(out, fill, LISTED_NUMBERS);
    }
}

void im_fill_describe(im_buffer *out, const im_fill *fill)
{
    switch (fill->kind) {
    case IM_FILL_NORMAL:
        im_buffer_puts(out, "normal");
        if (fill->high != 1) {
            im_buffer_printf(out, " x %g", fill->high);
        }
        break;
    case IM_FILL_REAL:
    case IM_FILL_WHOLE:
        im_buffer_puts(out, "in ");
        im_fill_spell(out, fill);
        break;
    case IM_FILL_LIST: describe_list(out, fill); break;
    case IM_FILL_COUNTING: im_buffer_printf(out, "counting from %.15g", fill->low); break;
    case IM_FILL_TEXT:
        im_buffer_printf(out, "= \"%.60s%s\"", fill->text, strlen(fill->text) > 60 ? "..." : "");
        break;
    case IM_FILL_WORDS: im_buffer_puts(out, "words"); break;
    case IM_FILL_KEYS:
    case IM_FILL_CHOICE: im_buffer_puts(out, "known categories"); break;
    case IM_FILL_PARTS:
        for (size_t i = 0; i < IM_MIN(fill->count, IM_FILL_LISTED_PARTS); i++) {
            im_buffer_puts(out, i ? " | " : "");
            im_fill_describe(out, &fill->parts[i]);
        }
        im_buffer_puts(out, fill->count > IM_FILL_LISTED_PARTS ? " | ..." : "");
        break;
    }
}

/* The fill of the part that holds an element. */
static const im_fill *fill_at(const im_fill *fill, const im_shape *shape, size_t index)
{
    if (fill->kind != IM_FILL_PARTS) {
        return fill;
    }
    for (size_t i = fill->axis + 1; i < shape->rank; i++) {
        index /= (size_t)shape->dims[i];
    }
    const im_fill *part = fill->parts;
    while (part->end <= (int64_t)index % shape->dims[fill->axis]) {
        part++;
    }
    return part;
}

/* NULL for a fill that has none. */
static const json_t *next_choice(const im_fill *fill, im_random *random, size_t index)
{
    size_t count = json_array_size(fill->choices);
    return json_array_get(fill->choices,
                          fill->kind == IM_FILL_CHOICE ? im_random_below(random, count) : index);
}

static double next_number(const im_fill *fill, im_random *random, size_t index, size_t row)
{
    double share = 0;
    const json_t *choice = next_choice(fill, random, index);
    if (choice) {
        return json_is_string(choice) ? strtod(json_string_value(choice), NULL)
                                      : json_number_value(choice);
    }
    switch (fill->kind) {
    case IM_FILL_NORMAL: return fill->high * im_random_normal(random);
    case IM_FILL_REAL:
        share = im_random_uniform(random);
        return fill->low * (1 - share) + fill->high * share;
    case IM_FILL_WHOLE:
        share = fmin(fill->high - fill->low, 0x1p62);
        return fill->low + (double)im_random_below(random, (uint64_t)share + 1);
    case IM_FILL_LIST: return fill->count ? fill->numbers[index % fill->count] : 0;
    case IM_FILL_COUNTING: return fmin(fill->low + (double)(index % row), fill->high);
    case IM_FILL_KEYS: return (double)index;
    default: return 0;
    }
}

static void add_string(im_buffer *text, const im_fill *fill, im_random *random, size_t index,
                       size_t row)
{
    if (json_is_string(json_array_get(fill->choices, fill->kind == IM_FILL_KEYS ? index : 0))) {
        im_buffer_puts(text, json_string_value(next_choice(fill, random, index)));
    } else if (fill->kind == IM_FILL_TEXT) {
        im_buffer_puts(text, fill->text);
    } else if (fill->kind != IM_FILL_WORDS) {
        im_buffer_printf(text, "%.15g", next_number(fill, random, index, row));
    }
    for (size_t k = 0; fill->kind == IM_FILL_WORDS && k < fill->count; k++) {
        im_buffer_printf(text, "%s%s", k ? " " : "",
                         words[im_random_below(random, IM_COUNT(words))]);
    }
    im_buffer_putc(text, '\0');
}

static void fill_strings(const im_fill *fill, im_random *random, im_tensor *tensor)
{
    size_t count = im_shape_count(&tensor->shape);
    im_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        add_string(&text, fill_at(fill, &tensor->shape, i), random, i, count);
    }
    free(tensor->data);
    tensor->bytes = text.size;
    tensor->data = im_buffer_take(&text);
}

/* Marsaglia's polar method, keeping both of each pair, since most elements are made here. */
static void fill_normal(float *data, size_t count, float deviation, im_random *random)
{
    for (size_t i = 0; i < count;) {
        uint64_t bits = im_random_next(random);
        float x = (float)(int32_t)bits * 0x1p-31F;
        float y = (float)(int32_t)(bits >> 32) * 0x1p-31F;
        float square = x * x + y * y;
        if (square > 0 && square < 1) {
            float factor = deviation * sqrtf(-2 * logf(square) / square);
            data[i++] = x * factor;
            if (i < count) {
                data[i++] = y * factor;
            }
        }
    }
}

void im_fill_apply(const im_fill *fill, im_random *random, im_tensor *tensor)
{
    if (tensor->dtype == IM_STRING) {
        fill_strings(fill, random, tensor);
        return;
    }
    size_t count = im_shape_count(&tensor->shape);
    size_t row = tensor->shape.rank ? (size_t)tensor->shape.dims[tensor->shape.rank - 1] : 1;
    if (tensor->dtype == IM_FLOAT32 && fill->kind == IM_FILL_NORMAL) {
        fill_normal(tensor->data, count, (float)fill->high, random);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        im_dtype_set(tensor->dtype, tensor->data, i,
                     next_number(fill_at(fill, &tensor->shape, i), random, i, row));
    }
}

double im_fill_element_bytes(const im_fill *fill, im_dtype dtype)
{
    if (dtype != IM_STRING) {
        return (double)im_dtype_bits(dtype) / 8;
    }
    size_t most =
        fill->kind == IM_FILL_TEXT ? strlen(fill->text) : NUMBER_BYTES * IM_MAX(fill->count, 1);
    for (size_t i = 0; i < json_array_size(fill->choices); i++) {
        most = IM_MAX(most, json_string_length(json_array_get(fill->choices, i)));
    }
    double bytes = (double)most + 1;
    for (size_t i = 0; fill->parts && i < fill->count; i++) {
        bytes = fmax(bytes, im_fill_element_bytes(&fill->parts[i], dtype));
    }
    return bytes;
}
