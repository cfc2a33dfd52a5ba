#include "workload/pipeline/sizes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MOST_DEPTH = 32
};

static const double MOST_SIZE = 0x1p40;

typedef struct {
    json_t *shared;
    json_t *known;
    int depth;
} scope;

static bool evaluate(const json_t *value, scope within, double *size, im_error *err);

static bool look_up(const char *name, scope within, double *size, im_error *err)
{
    const json_t *definition = json_object_get(within.shared, name);
    *size = im_json_number(within.known, name, -1);
    if (*size >= 0) {
        return true;
    }
    if (!definition) {
        im_error_write(err, "the manifest's own \"dims\" has no \"%s\"", name);
        return im_manifest_suggest(name, within.shared, err);
    }
    if (++within.depth > MOST_DEPTH) {
        return im_fail(err, "\"%s\" is defined by itself, or by too long a chain; give it a number",
                       name);
    }
    bool ok = evaluate(definition, within, size, err);
    if (ok) {
        im_json_set_int(within.known, name, (int64_t)*size);
    }
    return ok;
}

static bool read_factor(const char **at, scope within, double *size, im_error *err)
{
    const char *start = *at += strspn(*at, " ");
    while (isalnum((unsigned char)**at) || **at == '_') {
        ++*at;
    }
    char *word = im_str_copy_n(start, (size_t)(*at - start));
    *at += strspn(*at, " ");
    *size = (double)strtoull(word, NULL, 10);
    bool ok = *word && word[strspn(word, "0123456789")] == '\0';
    ok = ok
      || (*word && !isdigit((unsigned char)*word)
              ? look_up(word, within, size, err)
              : im_fail(err, "cannot read the formula from \"%s\" on; write one like 2*F+1",
                        start));
    free(word);
    return ok;
}

static bool read_product(const char **at, scope within, double *size, im_error *err)
{
    bool ok = read_factor(at, within, size, err);
    while (ok && (**at == '*' || **at == '/')) {
        bool times = *(*at)++ == '*';
        double factor = 0;
        ok = read_factor(at, within, &factor, err);
        *size = times ? *size * factor : floor(*size / factor);
    }
    return ok;
}

static bool read_sum(const char *at, scope within, double *size, im_error *err)
{
    bool ok = read_product(&at, within, size, err);
    while (ok && (*at == '+' || *at == '-')) {
        double sign = *at++ == '+' ? 1 : -1;
        double term = 0;
        ok = read_product(&at, within, &term, err);
        *size += sign * term;
    }
    return ok
        && (!*at
            || im_fail(err, "cannot read the formula from \"%s\" on; write one like 2*F+1", at));
}

static bool evaluate(const json_t *value, scope within, double *size, im_error *err)
{
    *size = json_number_value(value);
    if (!json_is_number(value) && !json_is_string(value)) {
        return im_fail(err, "must be a whole number, or a formula such as \"2*F\"");
    }
    if (json_is_string(value) && !read_sum(json_string_value(value), within, size, err)) {
        return false;
    }
    return (*size >= 0 && *size <= MOST_SIZE && *size == floor(*size))
        || im_fail(err, "comes to %g; a size is a whole number from 0 to 2^40", *size);
}

bool im_manifest_size(const json_t *value, json_t *shared, json_t *known, int64_t *size,
                      im_error *err)
{
    double number = 0;
    bool ok = evaluate(value, (scope){shared, known, 0}, &number, err);
    *size = ok ? (int64_t)number : 0;
    return ok;
}
