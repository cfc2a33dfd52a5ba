/* What the runtime asks of llama.cpp. Its functions take structures by value, and those change
 * from build to build under one soname. So shim.c is no part of the program: it is installed as
 * source, and compiled against the header of each build that is used. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IM_LLAMA_SHIM "im_llama_shim_table"

/* A negative number, or NULL, leaves the library's default. */
typedef struct {
    const char *path;
    const char *device; /* one that `device_at` names; NULL for the CPU */
    int64_t capacity, threads, batch, micro_batch, gpu_layers, flash_attention;
    const char *key_type, *value_type;
} im_llama_request;

typedef struct {
    size_t vocabulary, context;
    bool rewinds;
} im_llama_loaded;

/* There is one model in a process. After a false or a NULL, `failure` tells why. */
typedef struct {
    const char *(*failure)(void);
    bool (*start)(const char *folder);
    const char *(*version)(void); /* ggml's, as llama.cpp does not give its own; may give NULL */
    /* What the CPU's code was built with, and the devices beside the CPU; NULL after the last. */
    const char *(*feature_at)(size_t index);
    const char *(*device_at)(size_t index);

    bool (*load)(const im_llama_request *request, im_llama_loaded *loaded);
    /* Returns the logits of the last token, and with `all` also writes those of each there. */
    const float *(*feed)(const int32_t *ids, size_t count, float *all);
    /* False if the cache cannot go back to that depth, in which case it is emptied. */
    bool (*truncate)(size_t depth);
    size_t (*cache_bytes)(void);
    /* Both return how many they wrote, or minus the room that they need. */
    int32_t (*tokenize)(const char *text, int32_t size, int32_t *ids, int32_t room);
    int32_t (*spell)(int32_t id, char *text, int32_t room); /* nothing for a special token */
    bool (*ends_answer)(int32_t id);
} im_llama_shim;
