/* Finds the file behind a tokenizer's name, downloading it if need be. Workers do not call it,
 * which keeps curl out of them: they are given the result. */
#pragma once

#include "base/error.h"

/* The arguments of im_tokenizer_open. */
typedef struct {
    char *path;           /* the caller frees it */
    const char *encoding; /* static; NULL for a tokenizer.json */
} im_tokenizer_file;

/* The name is the first of these that fits: a tiktoken encoding such as cl100k_base; a rank file,
 * whose encoding its hash or its name tells; a tokenizer.json; a folder that holds one; a model on
 * the Hugging Face hub, such as gpt2 or google-bert/bert-base-uncased. */
bool im_tokenizer_locate(const char *name, im_tokenizer_file *file, im_error *err);

/* The path of a rank file in tiktoken's cache folder. The file is downloaded if it is not there
 * with that hash. The caller frees the path. */
bool im_tokenizer_fetch_ranks(const char *url, const char *sha256, char **path, im_error *err);
