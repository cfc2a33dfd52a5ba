#include "suite/parse.h"

#include "base/str.h"
#include "suite/words.h"
#include "workload/registry.h"
#include "workload/run.h"

#include <glob.h>
#include <string.h>

typedef struct {
    const char *key;
    json_type type;
    const char *must_be;
} rule;

#define SHARED_RULES                                                                               \
    {"settings", JSON_OBJECT, "an object of options, as in {\"threads\": 2}"},                     \
        {"matrix", JSON_OBJECT, "an object of lists, as in {\"threads\": [1, 2]}"},                \
        {"files", JSON_ARRAY, "a list of paths or patterns"}

static const rule suite_rules[] = {
    {"$schema", JSON_STRING, "text"}, {"runs", JSON_ARRAY, "a list of runs"}, SHARED_RULES, {0}};
static const rule run_rules[] = {
    {"name", JSON_STRING, "text"},
    {"command", JSON_STRING, "the name of a command that measures"},
    {"targets", JSON_ARRAY, "a list of what the command measures"},
    {"each", JSON_STRING, "a pattern, as in \"kernels/*.c\""},
    SHARED_RULES,
    {0},
};

/* One entry of "runs", while it is spread out. */
typedef struct {
    const json_t *whole;
    const json_t *overrides;
    im_suite *suite;
    json_t *names;  /* of the runs so far */
    json_t *unused; /* the shared keys that no run's command has taken yet */

    const json_t *entry;
    const im_workload *workload;
    im_options options;
    json_t *settings; /* these two are by the option's name */
    json_t *matrix;
    json_t *each;
    json_t *files;
} reader;

static bool refuse_key(const char *key, const char *what, const im_nearest *nearest, im_error *err)
{
    return nearest->best
             ? im_fail(err, "%s: no such %s; did you mean %s?", key, what, nearest->best)
             : im_fail(err, "%s: no such %s; see docs/suites.md", key, what);
}

static bool holds(const rule *r, const json_t *value)
{
    bool ok =
        json_typeof(value) == r->type && (r->type != JSON_STRING || json_string_length(value));
    for (size_t i = 0; !im_str_equal(r->key, "runs") && i < json_array_size(value); i++) {
        ok = ok && json_string_length(json_array_get(value, i));
    }
    return ok;
}

static bool check_keys(const json_t *object, const rule *rules, im_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, key, value) {
        im_nearest nearest = {.typed = key};
        const rule *r = rules;
        for (; r->key && !im_str_equal(r->key, key); r++) {
            im_nearest_offer(&nearest, r->key);
        }
        if (!r->key) {
            return refuse_key(key, "key", &nearest, err);
        }
        if (!holds(r, value)) {
            return im_fail(err, "%s: must be %s", key, r->must_be);
        }
    }
    return json_is_object(object) || im_fail(err, "must be an object; see docs/suites.md");
}

static bool find_workload(reader *r, im_error *err)
{
    const char *name = im_json_text(r->entry, "command", im_workload_at(0)->command.name);
    im_nearest nearest = {.typed = name};
    for (size_t i = 0; (r->workload = im_workload_at(i)); i++) {
        if (im_str_equal(r->workload->command.name, name)) {
            r->options = im_run_options(r->workload);
            return true;
        }
        im_nearest_offer(&nearest, r->workload->command.name);
    }
    return refuse_key(name, "command that measures", &nearest, err);
}

static bool refuse_option(const reader *r, const char *key, im_error *err)
{
    im_nearest nearest = {.typed = key};
    for (size_t i = 0; i < r->options.count; i++) {
        for (const im_option *option = r->options.sets[i]->options; option->name; option++) {
            im_nearest_offer(&nearest, option->name);
        }
    }
    return im_str_starts(key, "export") || im_str_equal(key, "on")
             ? im_fail(err, "%s: is for the whole suite; give it on the command line", key)
             : refuse_key(key, "option", &nearest, err);
}

/* Keys are spelt as flags or as params. What comes later replaces a setting or an axis. */
static bool take_options(reader *r, const json_t *owner, const char *part, im_error *err)
{
    bool is_matrix = im_str_equal(part, "matrix");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(owner, part), key, value) {
        char *name = im_str_copy(key);
        for (char *at = name; (at = strchr(at, '_'));) {
            *at = '-';
        }
        const im_option *option = im_words_find_option(&r->options, name);
        free(name);
        if (is_matrix && !json_array_size(value)) {
            return im_fail(err, "matrix.%s: must be a list of values", key);
        }
        if (option) {
            json_object_del(is_matrix ? r->settings : r->matrix, option->name);
            json_object_set(is_matrix ? r->matrix : r->settings, option->name, value);
            json_object_del(r->unused, key);
        } else if (owner == r->entry) {
            return refuse_option(r, key, err);
        }
    }
    return true;
}

static bool expand(const char *pattern, json_t *paths, im_error *err)
{
    glob_t found = {0};
    bool ok = glob(pattern, 0, NULL, &found) == 0
           || im_fail(err, "no file matches %s; paths start at the suite's folder", pattern);
    for (size_t i = 0; ok && i < found.gl_pathc; i++) {
        ok = json_array_append_new(paths, json_string(found.gl_pathv[i])) == 0
          || im_fail(err, "the name of %s is not UTF-8; rename it", found.gl_pathv[i]);
    }
    globfree(&found);
    return ok;
}

static bool take_shared(reader *r, const json_t *owner, im_error *err)
{
    const json_t *patterns = json_object_get(owner, "files");
    bool ok = take_options(r, owner, "settings", err) && take_options(r, owner, "matrix", err);
    for (size_t i = 0; ok && i < json_array_size(patterns); i++) {
        ok = expand(json_string_value(json_array_get(patterns, i)), r->files, err);
    }
    return ok;
}

/* The caller frees it. */
static char *text_of(const json_t *value)
{
    return json_is_string(value)
             ? im_str_copy(json_string_value(value))
             : json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

/* A list gives the option once for each value, and an object once for each KEY=VALUE. */
static bool add_setting(const im_option *option, const char *lead, const json_t *value,
                        json_t *words, im_error *err)
{
    bool is_shape = option->type == IM_OPTION_SHAPE && json_is_number(json_array_get(value, 0));
    bool ok = true;
    if ((json_is_array(value) && !json_array_size(value))
        || (json_is_object(value) && !json_object_size(value)) || (*lead && json_is_null(value))) {
        return im_fail(err, "%s: has no value; give one, or write null to leave it out",
                       option->name);
    }
    if (json_is_array(value) && !is_shape) {
        for (size_t i = 0; ok && i < json_array_size(value); i++) {
            ok = add_setting(option, lead, json_array_get(value, i), words, err);
        }
        return ok
            && (json_array_size(value) < 2 || im_option_has(option, IM_OPTION_REPEATS)
                || im_fail(err, "%s: takes one value; put the list in \"matrix\"", option->name));
    }
    const char *key = NULL;
    json_t *inner = NULL;
    json_object_foreach ((json_t *)value, key, inner) {
        char *longer =
            im_str_format("%s%s%c", lead, key, option->separator ? option->separator : '=');
        ok = ok && add_setting(option, longer, inner, words, err);
        free(longer);
    }
    if (option->type == IM_OPTION_FLAG && json_is_boolean(value)) {
        if (json_is_true(value)) {
            im_words_add_option(words, option->name, NULL);
        }
    } else if (!json_is_object(value) && !json_is_null(value)) {
        char *own = text_of(value);
        char *text = im_str_format("%s%s", lead, own);
        im_words_add_option(words, option->name, text);
        free(text);
        free(own);
    }
    return ok;
}

/* `file` is one of "each", or NULL. */
static bool add_run(reader *r, const char *name, json_t *file, im_error *err)
{
    json_t *words = json_pack("[s]", r->workload->command.name);
    json_t *targets = json_array();
    json_array_extend(targets, json_object_get(r->entry, "targets"));
    json_array_append(targets, file);
    bool ok = !json_object_get(r->names, name)
           || im_fail(err, "two runs are called \"%s\"; rename one", name);
    json_object_set_new(r->names, name, json_true());
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (r->settings, key, value) {
        ok = ok && add_setting(im_words_find_option(&r->options, key), "", value, words, err);
    }
    json_array_extend(words, (json_t *)r->overrides);
    im_words_add_targets(words, targets);
    ok = ok && im_suite_add_run(r->suite, name, r->workload, words, r->files, err);
    json_decref(targets);
    json_decref(words);
    return ok;
}

/* `axis` walks over the matrix, and is NULL past its end. */
static bool add_points(reader *r, const char *name, json_t *file, void *axis, im_error *err)
{
    if (!axis) {
        return add_run(r, name, file, err);
    }
    const char *key = json_object_iter_key(axis);
    const json_t *values = json_object_iter_value(axis);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(values); i++) {
        char *text = text_of(json_array_get(values, i));
        char *longer = im_str_format("%s %s=%s", name, key, text);
        json_object_set(r->settings, key, json_array_get(values, i));
        ok = add_points(r, longer, file, json_object_iter_next(r->matrix, axis), err);
        free(longer);
        free(text);
    }
    return ok;
}

static bool add_entry(reader *r, im_error *err)
{
    const char *name = im_json_text(r->entry, "name", NULL);
    const char *pattern = im_json_text(r->entry, "each", NULL);
    bool ok = check_keys(r->entry, run_rules, err)
           && (name || im_fail(err, "has no \"name\"; give it one")) && find_workload(r, err)
           && take_shared(r, r->whole, err) && take_shared(r, r->entry, err)
           && (pattern ? expand(pattern, r->each, err)
                       : add_points(r, name, NULL, json_object_iter(r->matrix), err));
    for (size_t i = 0; ok && i < json_array_size(r->each); i++) {
        json_t *file = json_array_get(r->each, i);
        char *longer = im_str_format("%s %s", name, json_string_value(file));
        ok = add_points(r, longer, file, json_object_iter(r->matrix), err);
        free(longer);
    }
    return ok;
}

bool im_suite_parse(const json_t *json, const json_t *overrides, im_suite *suite, im_error *err)
{
    const json_t *runs = json_object_get(json, "runs");
    reader r = {json,          overrides,     suite,
                json_object(), json_object(), .settings = json_object(),
                json_object(), json_array(),  json_array()};
    json_object_update(r.unused, json_object_get(json, "settings"));
    json_object_update(r.unused, json_object_get(json, "matrix"));
    bool ok = check_keys(json, suite_rules, err)
           && (json_array_size(runs) || im_fail(err, "has no \"runs\"; see docs/suites.md"));
    for (size_t i = 0; ok && i < json_array_size(runs); i++) {
        r.entry = json_array_get(runs, i);
        ok = add_entry(&r, err) || im_error_context(err, "runs[%zu]", i);
        json_object_clear(r.settings);
        json_object_clear(r.matrix);
        json_array_clear(r.each);
        json_array_clear(r.files);
    }
    ok = ok
      && (!json_object_size(r.unused)
          || refuse_option(&r, json_object_iter_key(json_object_iter(r.unused)), err));
    json_t *const owned[] = {r.names, r.unused, r.settings, r.matrix, r.each, r.files};
    for (size_t i = 0; i < IM_COUNT(owned); i++) {
        json_decref(owned[i]);
    }
    return ok;
}
