/* A pipeline's manifest, checked as far as it can be without its models. Messages start with the
 * path of the key at fault, as in stages[1].inputs.hidden. */
#pragma once

#include "base/json.h"
#include "base/str.h"

enum {
    IM_MAX_STAGES = 256
};

typedef enum {
    IM_STAGE_MODEL,
    IM_STAGE_FRONTEND,
    IM_STAGE_TOKENIZER,
    IM_STAGE_KIND_COUNT,
} im_stage_kind;

/* Its text belongs to the manifest's JSON. */
typedef struct {
    const char *input;
    size_t from;        /* a stage's position */
    const char *output; /* NULL for its first */
} im_manifest_wire;

typedef struct {
    json_t *json;
    size_t position;
    char *name;
    im_stage_kind kind;
    json_t *dims;   /* its own, as numbers */
    json_t *shapes; /* likewise */
    im_manifest_wire *wires;
    size_t wire_count;
    bool feeds; /* another stage */
} im_manifest_stage;

typedef struct {
    json_t *json;
    json_t *dims;              /* the shared ones, as numbers */
    im_manifest_stage *stages; /* as listed */
    size_t count;
    size_t *order; /* their positions, each after those that feed it */
} im_manifest;

/* Keeps a reference to the JSON. `dims`, which may be NULL, replaces shared dimensions in it. Free
 * the manifest even if this fails. */
bool im_manifest_parse(json_t *json, json_t *dims, im_manifest *manifest, im_error *err);
void im_manifest_free(im_manifest *manifest);

/* Whether a value under "inputs" names a file of data. */
bool im_manifest_is_data_file(const json_t *value);

/* Ends a message with the nearest of the object's keys, or else with the first few of them. */
bool im_manifest_suggest(const char *typed, json_t *names, im_error *err);

/* In sizes.c: a whole number, or a formula such as "600*F" over the `shared` dimensions. What
 * these come to is kept in the object `known`. */
bool im_manifest_size(const json_t *value, json_t *shared, json_t *known, int64_t *size,
                      im_error *err);

/* In wires.c: fills in the wires and the order. */
bool im_manifest_connect(im_manifest *manifest, im_error *err);
