/* The layouts and the batch sizes that are worth trying. */
#pragma once

#include "measure/serving/crew.h"

/* What the user fixed; 0 leaves it open. */
typedef struct {
    size_t instances;
    size_t threads;
    enum {
        IM_AS_EITHER,
        IM_AS_PROCESSES,
        IM_AS_THREADS
    } as;
} im_layout_wish;

/* Appends those that the list lacks. `cores` is how many there are to share out, or 0 where the
 * runtime or a device decides where the work runs. */
void im_layouts_add(im_layout_wish wish, size_t cores, bool can_share, im_layout **layouts,
                    size_t *count);

typedef struct {
    char text[80];
} im_layout_label;

/* "2 instances x 1 thread", with "in one session" if they share it. */
im_layout_label im_layout_words(im_layout layout);

/* The size after this one, of those that a batch is padded to: 1 to 8, then 12, 16, 24 and so on.
 */
size_t im_batch_size_after(size_t size);
