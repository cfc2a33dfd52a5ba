/* Builds a command line of this program, as a JSON array, in which every text stays a value. */
#pragma once

#include "spec/spec.h"

/* NULL if there is none of that name. */
const im_option *im_words_find_option(const im_options *options, const char *name);
/* Appends --NAME=TEXT, or --NAME if the text is NULL. */
void im_words_add_option(json_t *words, const char *name, const char *text);
/* Appends those of the spec's options that are among `options`. */
void im_words_add_options(json_t *words, const im_spec *spec, const im_options *options);
/* They come last. */
void im_words_add_targets(json_t *words, const json_t *targets);
/* The texts of an array, which keeps them. The caller frees the list. */
const char **im_words_list(const json_t *words);
