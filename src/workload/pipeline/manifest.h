/* A pipeline's manifest: its stages, and the wires between them. */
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

void im_manifest_free(im_manifest *manifest);

/* Ends a message with the nearest of the object's keys, or else with the first few of them. */
bool im_manifest_suggest(const char *typed, json_t *names, im_error *err);
