/* Cuts text by a known split pattern, 64 bytes at a time. */
#pragma once

#include "base/simd.h"
#include "tokenizer/pattern.h"

enum {
    IM_SCAN_WINDOW = 2048,               /* the most pieces that one call finds */
    IM_SCAN_BOUNDS = IM_SCAN_WINDOW + 65 /* the room that it needs for their bounds */
};

typedef struct {
    const im_split_pattern *pattern;
    const uint8_t *classes; /* from im_pattern_classes */
    im_simd tier;
} im_scanner;

/* Finds one or more of the pieces that start the text, which is UTF-8 and not empty, and returns
 * their number. Piece i lies from bounds[i] to bounds[i + 1]. */
size_t im_scan(const im_scanner *scanner, im_bytes text, uint32_t *bounds);
