/* Memory that the supervisor shares with its workers, in huge pages where the system has them. */
#pragma once

#include "base/memory.h"

/* Zero holds nothing. */
typedef struct {
    int descriptor;
    uint8_t *data;
    size_t size;
} im_shared;

enum {
    /* The inaccessible address space on either side of a mapping. */
    IM_SHARED_MOAT = 64 << 20
};

/* Zeroed, and writable through `data`. On Linux its size is sealed, and with `read_only` nobody can
 * write to it through the descriptor. */
bool im_shared_create(size_t size, bool read_only, im_shared *shared, im_error *err);
/* Maps all that an inherited descriptor holds, and takes the descriptor over. */
bool im_shared_open(int descriptor, bool read_only, im_shared *shared, im_error *err);
/* Maps the pages now, so that no timed call has to. */
void im_shared_touch(const im_shared *shared);
void im_shared_free(im_shared *shared);
