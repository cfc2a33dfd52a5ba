#include "suite/words.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

const im_option *im_words_find_option(const im_options *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++) {
        for (const im_option *option = options->sets[i]->options; option->name; option++) {
            if (im_str_equal(option->name, name)) {
                return option;
            }
        }
    }
    return NULL;
}

void im_words_add_option(json_t *words, const char *name, const char *text)
{
    json_array_append_new(words, json_sprintf("--%s%s%s", name, text ? "=" : "", text ? text : ""));
}

void im_words_add_options(json_t *words, const im_spec *spec, const im_options *options)
{
    for (size_t i = 0; i < json_array_size(spec->typed); i++) {
        const json_t *pair = json_array_get(spec->typed, i);
        const char *name = json_string_value(json_array_get(pair, 0));
        if (im_words_find_option(options, name)) {
            im_words_add_option(words, name, json_string_value(json_array_get(pair, 1)));
        }
    }
}

void im_words_add_targets(json_t *words, const json_t *targets)
{
    bool plain = true;
    for (size_t i = 0; i < json_array_size(targets); i++) {
        char first = *json_string_value(json_array_get(targets, i));
        plain = plain && (isalnum((unsigned char)first) || strchr("./_", first));
    }
    if (!plain) {
        json_array_append_new(words, json_string("--"));
    }
    json_array_extend(words, (json_t *)targets);
}

const char **im_words_list(const json_t *words)
{
    const char **list = im_alloc(json_array_size(words), sizeof *list);
    for (size_t i = 0; i < json_array_size(words); i++) {
        list[i] = json_string_value(json_array_get(words, i));
    }
    return list;
}
