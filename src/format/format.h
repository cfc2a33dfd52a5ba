/* A format reads what a model's file says of itself. It runs nothing; a runtime does. */
#pragma once

#include "format/tensor/request.h"

typedef struct im_format im_format;

/* A model, as far as its format can tell without a runtime. */
typedef struct {
    const im_format *format;
    char **paths; /* its own, then its companions'; for a folder, those that were picked */
    size_t path_count;
    uint64_t stamp; /* of those files, as they were when it was opened */
    bool declares;  /* false if `signature` is not known */
    im_signature signature;
    json_t *config; /* see format/config/config.h; NULL if it has none */
    void *content;  /* the format's own */
} im_model_file;

/* Any function may be NULL. */
struct im_format {
    const char *name;  /* also that of the folder in which a hub repository keeps such files */
    const char *title; /* for messages */
    /* How its targets are named: with one of these endings, up to a NULL, or with the prefix. */
    const char *const *endings;
    const char *prefix;
    const char *weights_ending; /* that of a companion which has the model's own name */
    /* The file holds the whole graph, so its signature is complete, and inputs are fitted to it. */
    bool has_graph;
    /* Its usual runtime can write it in this format: {"export": PATH} is added to the stage, and is
     * then the request to `control`. */
    const im_format *exported_as;

    /* Whether the bytes are of this format, whole or cut short. A format that can tell is found
     * under any name, and its endings are not believed. */
    bool (*recognises)(im_bytes bytes);
    /* For a model that is a folder of any name: whether the names in a folder make one. Appends
     * those that belong to it. */
    bool (*pick)(const json_t *names, json_t *picked);
    /* Reads paths[0], and adds the signature and the companions. A message names the file. */
    bool (*open)(im_model_file *file, im_error *err);
    void (*close)(im_model_file *file);
    /* Appends where a file expects its companions, relative to its folder and whether or not they
     * are there. A place outside the folder is refused. */
    bool (*list_companions)(im_bytes bytes, json_t *places, im_error *err);

    /* Adds shapes and elements where the request leaves them open, and refuses a shape that the
     * model does not take. The request supplies one set at most. */
    bool (*hint)(const im_model_file *file, im_input_request *request, im_error *err);
    /* The share of its weights that are subnormal numbers, judged from a bounded sample. */
    double (*subnormal_share)(const im_model_file *file);
    /* Of the weights that a call reads whole, which leaves out tables that it only looks up. */
    uint64_t (*weight_bytes)(const im_model_file *file);

    /* For `inspect`: a phrase on the whole, one on the shapes that an input takes, and an object of
     * operator -> count, which the caller frees. */
    void (*summarise)(const im_model_file *file, im_buffer *out);
    void (*print_shapes)(const im_model_file *file, size_t input, im_buffer *out);
    json_t *(*count_operators)(const im_model_file *file);
    /* Those among them that draw random numbers, up to a NULL. */
    const char *const *random_operators;
};
