#include "spec/spec.h"

#include "base/file.h"
#include "base/str.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

typedef struct {
    const im_option **rows;
    size_t row_count;
    const char *const *words;
    size_t count;
    size_t next;
    im_spec *spec;
} parser;

void im_options_add(im_options *options, const im_option_set *set)
{
    for (size_t i = 0; set && i < options->count; i++) {
        set = options->sets[i] == set ? NULL : set;
    }
    if (set) {
        assert(options->count < IM_COUNT(options->sets));
        options->sets[options->count++] = set;
    }
}

static const im_option *find(const parser *p, const char *name, char letter)
{
    for (size_t i = 0; i < p->row_count; i++) {
        if (name ? im_str_equal(p->rows[i]->name, name) : p->rows[i]->letter == letter) {
            return p->rows[i];
        }
    }
    return NULL;
}

/* The length of the dashes that start a word, those that editors put for "--" included. */
static size_t dashes(const char *word)
{
    static const char *const kinds[] = {"-", "‐", "‑", "‒", "–", "—", "―", "−"};
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        if (im_str_starts(word, kinds[i])) {
            size_t length = strlen(kinds[i]);
            return length + (strlen(word) < 256 ? dashes(word + length) : 0);
        }
    }
    return 0;
}

static bool refuse_unknown(const parser *p, const char *word, im_error *err)
{
    const char *bare = word + dashes(word);
    char *name = im_str_copy_n(bare, strcspn(bare, "="));
    const im_option *lettered = strlen(name) == 1 ? find(p, NULL, name[0]) : NULL;
    im_nearest nearest = {.typed = name};
    for (size_t i = 0; i < p->row_count; i++) {
        im_nearest_offer(&nearest, p->rows[i]->name);
    }
    const char *meant = lettered ? lettered->name : nearest.best;
    free(name);
    if (meant && strspn(word, "-") < dashes(word)) {
        return im_fail(err, "\"%s\" starts with a typographic dash; type two hyphens: --%s", word,
                       meant);
    }
    return meant ? im_fail(err, "unknown option %s; did you mean --%s?", word, meant)
                 : im_fail(err, "unknown option %s; see `infermeter %s --help`", word,
                           p->spec->command);
}

/* The last value counts, as scripts that append an override expect, but not silently. */
static bool store(im_spec *spec, const im_option *option, const char *text, im_error *err)
{
    char *key = im_option_key(option);
    json_t *before = im_option_has(option, IM_OPTION_REPEATS)
                       ? NULL
                       : json_deep_copy(json_object_get(spec->given, key));
    bool ok = im_option_store(option, text, spec->given, err);
    const json_t *after = json_object_get(spec->given, key);
    if (ok && before && json_object_size(before) == json_object_size(after)
        && !json_equal(before, after)) {
        json_array_append_new(spec->dropped,
                              json_sprintf("--%s is given more than once, and %s replaces the "
                                           "value before it",
                                           option->name, text));
    }
    json_decref(before);
    free(key);
    return ok;
}

/* `attached` is the value if it was in the option's own word. */
static bool take_value(parser *p, const im_option *option, const char *attached, im_error *err)
{
    bool is_flag = option->type == IM_OPTION_FLAG;
    if (is_flag && attached) {
        return im_fail(err, "--%s takes no value; leave it out", option->name);
    }
    if (!is_flag && !attached && (p->next == p->count || im_str_starts(p->words[p->next], "--"))) {
        return im_fail(err, "--%s needs a value: --%s %s", option->name, option->name,
                       option->value);
    }
    const char *text = is_flag || attached ? attached : p->words[p->next++];
    json_array_append_new(p->spec->typed, json_pack("[s s?]", option->name, text));
    return store(p->spec, option, text ? text : "", err);
}

static bool take_option(parser *p, const char *word, im_error *err)
{
    const im_option *option = NULL;
    const char *attached = NULL;
    if (im_str_starts(word, "--")) {
        const char *equals = strchr(word, '=');
        char *name = im_str_copy_n(word + 2, strcspn(word + 2, "="));
        option = find(p, name, 0);
        attached = equals ? equals + 1 : NULL;
        free(name);
    } else if (word[0] == '-' && !isalpha((unsigned char)word[2])) {
        option = find(p, NULL, word[1]);
        attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
    }
    return option ? take_value(p, option, attached, err) : refuse_unknown(p, word, err);
}

static bool is_option(const char *word)
{
    return dashes(word) && word[1] && (word[0] == '-' || !im_file_exists(word));
}

static bool check_encoding(const char *word, im_error *err)
{
    json_t *text = json_string(word);
    bool ok = text != NULL;
    json_decref(text);
    return ok || im_fail(err, "\"%s\" is not UTF-8; rename the file or link to it", word);
}

static bool parse_words(parser *p, im_error *err)
{
    bool ok = true;
    bool options_ended = false;
    for (size_t i = 0; ok && i < p->count; i++) {
        ok = check_encoding(p->words[i], err);
        json_array_append_new(p->spec->words, json_string(p->words[i]));
    }
    while (ok && p->next < p->count) {
        const char *word = p->words[p->next++];
        if (options_ended || !is_option(word)) {
            json_array_append_new(p->spec->targets, json_string(word));
        } else if (im_str_equal(word, "--")) {
            options_ended = true;
        } else {
            ok = take_option(p, word, err);
        }
    }
    return ok;
}

bool im_spec_parse(const char *command, const im_options *options, const char *const *words,
                   size_t count, im_spec *spec, im_error *err)
{
    *spec = (im_spec){command,      json_array(), json_object(), json_object(),
                      json_array(), json_array(), json_array()};
    parser p = {.words = words, .count = count, .spec = spec};
    p.next = count && im_str_equal(words[0], command);
    bool ok = true;
    for (size_t i = 0; i < options->count; i++) {
        for (const im_option *option = options->sets[i]->options; option->name; option++) {
            *IM_PUSH(p.rows, p.row_count) = option;
            ok = ok
              && (!option->fallback
                  || im_option_store(option, option->fallback, spec->values, err));
        }
    }
    ok = ok && parse_words(&p, err);
    json_object_update(spec->values, spec->given);
    free(p.rows);
    return ok;
}

bool im_spec_given(const im_spec *spec, const char *key)
{
    return json_object_get(spec->given, key) != NULL;
}

void im_spec_free(im_spec *spec)
{
    json_decref(spec->targets);
    json_decref(spec->values);
    json_decref(spec->given);
    json_decref(spec->words);
    json_decref(spec->typed);
    json_decref(spec->dropped);
    *spec = (im_spec){0};
}
