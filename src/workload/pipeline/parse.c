#include "workload/pipeline/parse.h"

#include "base/file.h"
#include "engine/logmel/config.h"
#include "format/tensor/tensor.h"
#include "workload/pipeline/sizes.h"
#include "workload/pipeline/wires.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CHOICES = 64,
    MOST_THREADS = 4096,
    MOST_TOKENS = 1 << 22,
    MODEL = 1 << IM_STAGE_MODEL,
    FRONTEND = 1 << IM_STAGE_FRONTEND,
    TOKENIZER = 1 << IM_STAGE_TOKENIZER,
    ANY = MODEL | FRONTEND | TOKENIZER,
};

static const char *const kind_keys[IM_STAGE_KIND_COUNT] = {"model", "frontend", "tokenizer"};

static bool is_text(const json_t *value)
{
    return json_string_length(value) > 0;
}

/* It also names a folder of --save-outputs. */
static bool is_name(const json_t *value)
{
    return is_text(value) && *json_string_value(value) != '.'
        && !strchr(json_string_value(value), '/');
}

static bool is_count(const json_t *value, double most)
{
    double number = json_number_value(value);
    return number >= 1 && number <= most && number == floor(number);
}

static bool is_thread_count(const json_t *value)
{
    return is_count(value, MOST_THREADS);
}

static bool is_length(const json_t *value)
{
    return is_count(value, MOST_TOKENS);
}

static bool is_one_or_list(const json_t *value, bool (*is)(const json_t *), size_t most)
{
    bool all = json_array_size(value) > 0 && json_array_size(value) <= most;
    for (size_t i = 0; all && i < json_array_size(value); i++) {
        all = is(json_array_get(value, i));
    }
    return all || is(value);
}

static bool are_names(const json_t *value)
{
    return is_one_or_list(value, is_text, MOST_CHOICES);
}

static bool are_thread_counts(const json_t *value)
{
    return is_one_or_list(value, is_thread_count, MOST_CHOICES);
}

static bool is_constant(const json_t *value)
{
    return json_is_number(value) || json_is_boolean(value);
}

static bool is_setting(const json_t *value)
{
    return json_is_string(value) || is_constant(value);
}

static bool is_input(const json_t *value)
{
    return is_text(value) || is_one_or_list(value, is_constant, SIZE_MAX);
}

static bool is_size(const json_t *value)
{
    return json_is_number(value) || is_text(value);
}

static bool is_shape(const json_t *value)
{
    return json_is_array(value) && json_array_size(value) <= IM_MAX_RANK;
}

static bool is_range(const json_t *value)
{
    const json_t *low = json_array_get(value, 0);
    const json_t *high = json_array_get(value, 1);
    return json_array_size(value) == 2 && json_is_number(low) && json_is_number(high)
        && json_number_value(low) <= json_number_value(high);
}

static bool is_frontend(const json_t *value)
{
    return is_text(value) || json_is_object(value);
}

static bool is_audio(const json_t *value)
{
    return is_text(value) || json_number_value(value) > 0;
}

typedef struct {
    const char *key;
    unsigned kinds;
    bool is_table; /* an object, to whose values the rule applies */
    bool (*holds)(const json_t *value);
    const char *must_be;
} rule;

static const rule rules[] = {
    {"name", ANY, false, is_name, "text with no slash, and no dot at its start"},
    {"model", MODEL, false, is_text, "the path of a model"},
    {"frontend", FRONTEND, false, is_frontend, "a variant's name, or an object of settings"},
    {"tokenizer", TOKENIZER, false, is_text, "a tokenizer's name or file"},
    {"runtime", MODEL, false, are_names, "a runtime's name, or a list of up to 64"},
    {"device", ANY, false, are_names, "a device's name, or a list of up to 64"},
    {"threads", ANY, false, are_thread_counts, "a number from 1 to 4096, or a list of up to 64"},
    {"set", MODEL, true, is_setting, "text, a number, true or false"},
    {"dims", MODEL, true, is_size, "a whole number, or a formula such as \"2*F\""},
    {"shapes", MODEL, true, is_shape, "a list of up to 12 sizes, as in [1, 57]"},
    {"ranges", MODEL, true, is_range, "the lowest and the highest value, as in [0, 177]"},
    {"inputs", ANY, true, is_input, "\"STAGE.OUTPUT\", a .npy file, a number or a list of numbers"},
    {"audio", FRONTEND, false, is_audio, "an audio file, or a number of seconds"},
    {"text", TOKENIZER, false, is_text, "the text to encode"},
    {"max_length", TOKENIZER, false, is_length, "a number of tokens, from 1 to 4194304"},
};

static const rule *find_rule(const char *key, size_t position, im_error *err)
{
    for (size_t i = 0; i < IM_COUNT(rules); i++) {
        if (im_str_equal(rules[i].key, key)) {
            return &rules[i];
        }
    }
    json_t *keys = json_object();
    for (size_t i = 0; i < IM_COUNT(rules); i++) {
        json_object_set_new(keys, rules[i].key, json_true());
    }
    im_error_write(err, "stages[%zu].%s: a stage has no such key", position, key);
    im_manifest_suggest(key, keys, err);
    json_decref(keys);
    return NULL;
}

static bool check_value(const rule *r, json_t *value, size_t position, im_error *err)
{
    if (!r->is_table) {
        return r->holds(value)
            || im_fail(err, "stages[%zu].%s: must be %s", position, r->key, r->must_be);
    }
    const char *name = NULL;
    json_t *item = NULL;
    json_object_foreach (value, name, item) {
        if (!r->holds(item)) {
            return im_fail(err, "stages[%zu].%s.%s: must be %s", position, r->key, name,
                           r->must_be);
        }
    }
    return json_is_object(value)
        || im_fail(err, "stages[%zu].%s: must be an object, as in {\"NAME\": ...}", position,
                   r->key);
}

static bool check_keys(im_manifest_stage *stage, im_error *err)
{
    while (stage->kind + 1 < IM_STAGE_KIND_COUNT
           && !json_object_get(stage->json, kind_keys[stage->kind])) {
        stage->kind++;
    }
    const char *kind = kind_keys[stage->kind];
    bool has_kind = json_object_get(stage->json, kind);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (stage->json, key, value) {
        const rule *r = find_rule(key, stage->position, err);
        if (!r || !check_value(r, value, stage->position, err)) {
            return false;
        }
        if (has_kind && !(r->kinds >> stage->kind & 1)) {
            return im_fail(err, "stages[%zu].%s: does not go with \"%s\"; remove one of them",
                           stage->position, key, kind);
        }
    }
    return has_kind
        || im_fail(err,
                   "stages[%zu]: must be an object with \"model\", \"frontend\" or \"tokenizer\"",
                   stage->position);
}

static bool check_built_in(const im_manifest_stage *stage, im_error *err)
{
    const json_t *device = json_object_get(stage->json, "device");
    const json_t *threads = json_object_get(stage->json, "threads");
    const json_t *frontend = json_object_get(stage->json, "frontend");
    if ((device && !im_str_equal(json_string_value(device), "cpu"))
        || (threads && json_number_value(threads) != 1)) {
        return im_fail(
            err,
            "stages[%zu]: a %s runs on one thread of the CPU; leave out \"device\" and \"threads\"",
            stage->position, kind_keys[stage->kind]);
    }
    im_logmel_config config = {0};
    return !frontend
        || (json_is_object(frontend) ? im_logmel_config_from_json(frontend, &config, err)
                                     : im_logmel_variant(json_string_value(frontend), &config, err))
        || im_error_context(err, "stages[%zu].frontend", stage->position);
}

static char *name_for(const im_manifest_stage *stage)
{
    const char *given = im_json_text(stage->json, "name", NULL);
    if (given || stage->kind != IM_STAGE_MODEL) {
        return im_str_copy(given ? given : kind_keys[stage->kind]);
    }
    char *path = im_str_copy(im_json_text(stage->json, "model", ""));
    for (size_t length = strlen(path); length && path[length - 1] == '/';) {
        path[--length] = '\0';
    }
    const char *file = im_path_name(path);
    file += strspn(file, ".");
    const char *end = strrchr(file, ':') ? NULL : strrchr(file, '.');
    file = strrchr(file, ':') ? strrchr(file, ':') + 1 : file;
    char *name = !*file || *file == '.'
                   ? im_str_copy("model")
                   : im_str_copy_n(file, end ? (size_t)(end - file) : strlen(file));
    free(path);
    return name;
}

static bool check_unique(const im_manifest *manifest, const im_manifest_stage *stage, im_error *err)
{
    for (size_t i = 0; i < stage->position; i++) {
        if (im_str_equal(manifest->stages[i].name, stage->name)) {
            return im_fail(
                err,
                "stages[%zu].name: \"%s\" is a duplicate of stages[%zu]; give each its own name",
                stage->position, stage->name, i);
        }
    }
    return true;
}

/* NULL if the size is wrong. */
static json_t *size_of(const im_manifest *manifest, const json_t *value, im_error *err)
{
    int64_t size = 0;
    return im_manifest_size(value, json_object_get(manifest->json, "dims"), manifest->dims, &size,
                            err)
             ? json_integer(size)
             : NULL;
}

static bool read_sizes(const im_manifest *manifest, im_manifest_stage *stage, im_error *err)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage->json, "dims"), name, value) {
        if (json_object_set_new(stage->dims, name, size_of(manifest, value, err)) != 0) {
            return im_error_context(err, "stages[%zu].dims.%s", stage->position, name);
        }
    }
    json_object_foreach (json_object_get(stage->json, "shapes"), name, value) {
        json_t *shape = im_json_child_array(stage->shapes, name);
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (json_array_append_new(shape, size_of(manifest, json_array_get(value, i), err))
                != 0) {
                return im_error_context(err, "stages[%zu].shapes.%s[%zu]", stage->position, name,
                                        i);
            }
        }
    }
    return true;
}

static bool read_stage(im_manifest *manifest, json_t *json, im_error *err)
{
    size_t position = manifest->count;
    im_manifest_stage *stage = IM_PUSH(manifest->stages, manifest->count);
    *stage = (im_manifest_stage){json, position, .dims = json_object(), .shapes = json_object()};
    if (!check_keys(stage, err) || (stage->kind != IM_STAGE_MODEL && !check_built_in(stage, err))) {
        return false;
    }
    stage->name = name_for(stage);
    return check_unique(manifest, stage, err) && read_sizes(manifest, stage, err);
}

static bool read_shared(im_manifest *manifest, json_t *replacements, im_error *err)
{
    json_t *shared = json_object_get(manifest->json, "dims");
    if (shared && !json_is_object(shared)) {
        return im_fail(err, "dims: must be an object, as in {\"F\": 147}");
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (replacements, name, value) {
        if (!json_object_get(shared, name)) {
            im_error_write(err, "--dim: the manifest's own \"dims\" has no \"%s\"", name);
            return im_manifest_suggest(name, shared, err);
        }
        json_object_set(shared, name, value);
    }
    json_object_foreach (shared, name, value) {
        if (json_object_set_new(manifest->dims, name, size_of(manifest, value, err)) != 0) {
            return im_error_context(err, "dims.%s", name);
        }
    }
    return true;
}

static bool check_top(json_t *json, im_error *err)
{
    json_t *keys = json_pack("{sb sb sb}", "stages", true, "dims", true, "$schema", true);
    bool ok = true;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value) {
        if (ok && !json_object_get(keys, key)) {
            im_error_write(err, "%s: a manifest has no such key", key);
            ok = im_manifest_suggest(key, keys, err);
        }
    }
    json_decref(keys);
    size_t count = json_array_size(json_object_get(json, "stages"));
    return ok
        && ((count > 0 && count <= IM_MAX_STAGES)
            || im_fail(err,
                       "stages: must list 1 to %d stages, as in {\"stages\": [{\"model\": FILE}]}",
                       IM_MAX_STAGES));
}

bool im_manifest_parse(json_t *json, json_t *dims, im_manifest *manifest, im_error *err)
{
    *manifest = (im_manifest){.json = json_incref(json), .dims = json_object()};
    const json_t *stages = json_object_get(json, "stages");
    bool ok = check_top(json, err) && read_shared(manifest, dims, err);
    for (size_t i = 0; ok && i < json_array_size(stages); i++) {
        ok = read_stage(manifest, json_array_get(stages, i), err);
    }
    return ok && im_manifest_connect(manifest, err);
}
