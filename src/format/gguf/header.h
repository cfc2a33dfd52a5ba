/* Reads the header of a GGUF file, and checks that all the tensors that it lists are there. */
#pragma once

#include "base/memory.h"

typedef struct {
    char architecture[64];
    uint64_t context;         /* in tokens; 0 if it does not say */
    uint64_t part, parts;     /* of a model that is split over files; the first is 0 */
    uint64_t experts, active; /* of a mixture, and how many of them a token uses */
    uint64_t tensors;
    double parameters;
    /* The bytes of its tensors, by how generating a token reads them. */
    uint64_t dense_bytes;
    uint64_t expert_bytes;
    uint64_t embedding_bytes; /* one row, unless they also serve as the output's weights */
    uint64_t lookup_bytes;    /* one row */
    bool has_output;
} im_gguf_header;

bool im_gguf_recognises(im_bytes bytes);
/* Adds to the header, so that the parts of a model can be read in turn. */
bool im_gguf_header_read(im_bytes bytes, im_gguf_header *header, im_error *err);
