/* The inputs of a model that take text, and how encoded rows are laid into them. */
#pragma once

#include "workload/model/feed.h"
#include "workload/model/text/encoded.h"

typedef struct {
    /* Shallow copies. One that has no name is not filled. */
    im_port ids, mask, segments;
    size_t batch;  /* 0 if there is no axis for one */
    size_t length; /* 0 if it is free */
    bool pads;     /* the rows of a call may be shorter than it */
    uint32_t pad_id;
} im_text_ports;

/* `mixed` says that rows differ in length, and `segmented` that they have several segments. A mask
 * or segments that are the same throughout are left to the request. */
bool im_text_ports_find(im_feeding *feeding, bool mixed, bool segmented, im_text_ports *ports,
                        im_error *err);

/* Takes `batch` rows, or one, and pads them on the right to the longest or to the fixed length. */
bool im_text_ports_fill(const im_text_ports *ports, const im_encoded *rows, im_tensors *set,
                        im_error *err);
