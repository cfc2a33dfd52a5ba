/* Cuts text by a known split pattern or by classes of characters, 64 bytes at a time. */
#pragma once

#include "base/simd.h"
#include "engine/tokenizer/pattern.h"

enum {
    IM_SCAN_WINDOW = 8192,               /* the most pieces that one call finds */
    IM_SCAN_BOUNDS = IM_SCAN_WINDOW + 65 /* the room that it needs for their bounds */
};

/* The bits in a table for cutting by classes, where a run of one class is a piece. */
enum {
    IM_CUT_DROP = 1 << 0,
    IM_CUT_SINGLY = 1 << 1,
    IM_CUT_APART = 1 << 2,
    IM_CUT_BEFORE = 1 << 3, /* starts a piece, but is otherwise of the class without this bit */
};

typedef struct {
    const im_split_pattern *pattern; /* NULL to cut by classes */
    uint8_t *classes;                /* with a pattern, those of im_pattern_classes */
    im_simd tier;
} im_scanner;

typedef struct {
    size_t count;
    size_t used;          /* the bytes that have been dealt with */
    const uint32_t *ends; /* points into one of the arrays */
    uint32_t starts[IM_SCAN_BOUNDS];
    uint32_t own_ends[IM_SCAN_BOUNDS];
} im_cuts;

/* Finds the pieces in the first part of the text, which is UTF-8 and not empty. */
void im_scan(const im_scanner *scanner, im_bytes text, im_cuts *cuts);
