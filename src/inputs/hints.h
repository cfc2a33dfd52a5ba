/* What a model's file tells of its inputs beyond their signature. A format that holds a graph fills
 * this in, from a folder of its own. */
#pragma once

#include "inputs/fill.h"

typedef struct im_study im_study;

/* Where a runtime's message says that a call failed. */
typedef struct {
    size_t place;   /* of the node, counted from 1 in the order of running; 0 if none is named */
    size_t *inputs; /* that lead to it, nearest first. The caller frees them. */
    size_t input_count;
} im_failure_site;

typedef struct {
    const void *graph;      /* NULL if we cannot read one, and then nothing is called */
    const json_t *metadata; /* key -> text */
    /* Whether the graph has an input of this name that keeps a stored value. */
    bool (*has_default)(const void *graph, const char *name);
    im_failure_site (*locate)(const void *graph, const char *message);
    /* Adds kinds of axes, links and clues to the study, and may keep `notes` there. */
    void (*study)(im_study *study);
    void (*free_notes)(im_study *study);
    /* For an IM_ROLE_OPERAND: a shape, axis or count that suits its node. A size that nothing
     * decides is `extent`. */
    im_fill (*fill_operand)(const im_study *study, const im_shape *shapes, size_t input,
                            double extent);
    const json_t *config; /* the model's config.json, or NULL */
} im_hints;
