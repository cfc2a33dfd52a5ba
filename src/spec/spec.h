/* What the user asked for: a command line, parsed against the options that its command takes. Once
 * it is made, nothing changes it. */
#pragma once

#include "spec/option.h"

/* The option sets that one command takes, in the order that help shows them. */
typedef struct {
    const im_option_set *sets[32];
    size_t count;
} im_options;

typedef struct {
    const char *command;
    json_t *targets; /* the words that are not options */
    json_t *values;  /* by option key, defaults included */
    json_t *given;   /* the same, without defaults */
    json_t *words;   /* its saved form, which parses into the same spec */
    json_t *typed;   /* [name, text] for each option among the words; a flag's text is null */
    json_t *dropped; /* a sentence for each value that a later one replaced */
} im_spec;

/* Passes over NULL, and a set that is there already. */
void im_options_add(im_options *options, const im_option_set *set);

/* `words` are those after the program's name; the command's own may be left out. */
bool im_spec_parse(const char *command, const im_options *options, const char *const *words,
                   size_t count, im_spec *spec, im_error *err);
bool im_spec_given(const im_spec *spec, const char *key);
void im_spec_free(im_spec *spec);
