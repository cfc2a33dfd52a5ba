/* Finds a build of llama.cpp, and compiles the shim for it. */
#pragma once

#include "base/error.h"

/* Zero is empty. */
typedef struct {
    char *library;
    char *headers, *ggml_headers; /* folders */
    char *shim;                   /* in the user's cache, named after what it is made from */
} im_llama_build;

/* From a value of --llama-lib, or NULL for the first build that PATH leads to. */
bool im_llama_build_find(const char *wanted, im_llama_build *build, im_error *err);
/* Makes the shim, unless it is there. */
bool im_llama_build_compile(const im_llama_build *build, im_error *err);
void im_llama_build_free(im_llama_build *build);
