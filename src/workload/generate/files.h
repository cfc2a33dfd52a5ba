/* Finds the files of a language model, here or on the hub. An address is a path or an hf:// URL. */
#pragma once

#include "base/error.h"

/* Of the model itself or, where an export has several graphs, of the one that takes a cache. The
 * caller frees it. */
bool im_language_locate(const char *typed, char **address, im_error *err);

/* For decoder_model_merged_q4.EXT and "encoder_model", encoder_model_q4.EXT, or failing that
 * encoder_model.EXT. NULL if there is neither. The caller frees it. */
char *im_language_sibling(const char *address, const char *stem);

/* The path of the tokenizer.json that goes with it, or NULL. The caller frees it. */
char *im_language_tokenizer(const char *address);
