/* The model.mil of a compiled bundle, which is text:
 *
 *     func main<ios17>(tensor<int32, [1, ?]> tokens) [FlexibleShapeInformation = TYPE(VALUE)] {
 *         tensor<fp16, [1, ?, 8]> hidden = gather(...)[...];
 *     } -> (hidden);
 */
#include "format/coreml/forms.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at;
    const char *end;
} reader;

static bool skip_past(reader *r, const char *text)
{
    const char *found = memmem(r->at, (size_t)(r->end - r->at), text, strlen(text));
    r->at = found ? found + strlen(text) : r->at;
    return found;
}

static bool take(reader *r, const char *text)
{
    while (r->at < r->end && isspace((unsigned char)*r->at)) {
        r->at++;
    }
    bool there = (size_t)(r->end - r->at) >= strlen(text) && memcmp(r->at, text, strlen(text)) == 0;
    r->at += there ? strlen(text) : 0;
    return there;
}

static char *take_word(reader *r)
{
    take(r, "");
    const char *start = r->at;
    while (r->at < r->end && (isalnum((unsigned char)*r->at) || *r->at == '_' || *r->at == '@')) {
        r->at++;
    }
    return im_str_copy_n(start, (size_t)(r->at - start));
}

static bool take_shape(reader *r, json_t *shape)
{
    bool ok = take(r, "[");
    while (ok && !take(r, "]")) {
        char *size = take_word(r);
        ok = isdigit((unsigned char)*size) || take(r, "?");
        json_array_append_new(shape, json_integer(*size ? strtoll(size, NULL, 10) : -1));
        free(size);
        take(r, ",");
    }
    return ok;
}

/* As in "tensor<fp16, [1, ?]> name"; NULL for anything else. */
static json_t *take_declaration(reader *r)
{
    if (!take(r, "tensor<")) {
        return NULL;
    }
    bool real = take(r, "fp");
    char *type = take_word(r);
    json_t *feature =
        json_pack("{so s[]}", "dtype", json_sprintf("%s%s", real ? "float" : "", type), "shape");
    bool ok = take(r, ",") && take_shape(r, json_object_get(feature, "shape")) && take(r, ">");
    char *name = take_word(r);
    im_json_set_text(feature, "name", name);
    free(name);
    free(type);
    if (!ok) {
        json_decref(feature);
    }
    return ok ? feature : NULL;
}

static bool take_inputs(reader *r, json_t *description)
{
    bool ok = skip_past(r, "(");
    while (ok && !take(r, ")")) {
        if (take(r, "state<")) {
            json_object_set_new(description, "stateful", json_true());
            ok = skip_past(r, ">>");
            free(take_word(r));
        } else {
            ok = json_array_append_new(im_json_child_array(description, "inputs"),
                                       take_declaration(r))
              == 0;
        }
        take(r, ",");
    }
    return ok;
}

/* The value of ("KEY", {{"name", VALUE}, ...}), which is JSON once its braces are brackets. */
static json_t *read_pairs(reader header, const char *quoted_key)
{
    if (!skip_past(&header, quoted_key) || !take(&header, ",")) {
        return NULL;
    }
    char *text = im_str_copy_n(header.at, (size_t)(header.end - header.at));
    for (char *c = text; *c; c++) {
        *c = (char)(*c == '{' ? '[' : *c == '}' ? ']' : *c);
    }
    json_t *pairs = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    free(text);
    return pairs;
}

/* Gives each named input the key, or with `adds` one more item under it. */
static void hand_out(const json_t *pairs, const json_t *inputs, const char *key, bool adds)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const char *name = json_string_value(json_array_get(pair, 0));
        json_t *input = name ? json_object_get(inputs, name) : NULL;
        json_t *value = json_array_get(pair, 1);
        if (input && value && !adds) {
            json_object_set(input, key, value);
        } else if (input && value) {
            /* The program lists shapes in the order of a hash, so the default one goes first. */
            json_t *list = im_json_child_array(input, key);
            bool usual = json_equal(value, json_object_get(input, "shape"));
            json_array_insert(list, usual ? 0 : json_array_size(list), value);
        }
    }
}

static json_t *by_name(const json_t *features)
{
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(features); i++) {
        json_t *feature = json_array_get(features, i);
        json_object_set(index, im_json_text(feature, "name", ""), feature);
    }
    return index;
}

static void read_flexibility(reader header, json_t *description)
{
    json_t *inputs = by_name(json_object_get(description, "inputs"));
    json_t *defaults = read_pairs(header, "\"DefaultShapes\"");
    json_t *ranges = read_pairs(header, "\"RangeDims\"");
    json_t *choices = read_pairs(header, "\"EnumeratedShapes\"");
    hand_out(defaults, inputs, "shape", false);
    hand_out(ranges, inputs, "ranges", false);
    for (size_t i = 0; i < json_array_size(choices); i++) {
        hand_out(json_array_get(json_array_get(choices, i), 1), inputs, "enumerated", true);
    }
    json_decref(inputs);
    json_decref(defaults);
    json_decref(ranges);
    json_decref(choices);
}

/* An output's type stands where the body makes it. */
static void read_output_types(reader body, json_t *description)
{
    json_t *outputs = by_name(json_object_get(description, "outputs"));
    do {
        json_t *made = take_declaration(&body);
        json_object_update(json_object_get(outputs, im_json_text(made, "name", "")), made);
        json_decref(made);
    } while (skip_past(&body, "\n"));
    json_decref(outputs);
}

/* The blocks of loops and branches end alike, but the function's own end is its last. */
static bool read_outputs(reader body, json_t *description)
{
    reader next = body;
    body.end = skip_past(&next, " func ") ? next.at : body.end;
    reader names = body;
    bool found = false;
    while (skip_past(&names, "} -> (")) {
        found = true;
    }
    for (bool more = found; more; more = take(&names, ",")) {
        char *name = take_word(&names);
        json_array_append_new(im_json_child_array(description, "outputs"),
                              json_pack("{so}", "name", im_json_from_text(name)));
        free(name);
    }
    read_output_types(body, description);
    return found;
}

bool im_coreml_read_program(im_bytes text, json_t *description, im_error *err)
{
    const char *start = text.size ? (const char *)text.data : "";
    reader r = {start, start + text.size};
    bool ok =
        (skip_past(&r, "func main<") || skip_past(&r, "func ")) && take_inputs(&r, description);
    reader header = r;
    ok = ok && skip_past(&r, "\n");
    header.end = r.at;
    read_flexibility(header, description);
    return (ok && read_outputs(r, description))
        || im_fail(err, "is cut short, or is no Core ML program; compile the model again");
}
