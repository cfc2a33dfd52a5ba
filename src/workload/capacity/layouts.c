#include "workload/capacity/layouts.h"

#include <stdio.h>

typedef struct {
    im_layout_wish wish;
    bool can_share;
    im_layout **layouts;
    size_t *count;
} chooser;

static void add_once(const chooser *c, im_layout layout)
{
    for (const im_layout *known = *c->layouts; known < *c->layouts + *c->count; known++) {
        if (known->instances == layout.instances && known->threads == layout.threads
            && known->shared == layout.shared) {
            return;
        }
    }
    *IM_PUSH(*c->layouts, *c->count) = layout;
}

/* Threads that share a session take less memory, and so come first and win a tie. They would share
 * its pool of threads too, so that is tried only on request. */
static void add(const chooser *c, size_t instances, size_t threads)
{
    instances = IM_MAX(1, IM_MIN(instances, IM_MOST_INSTANCES));
    if (c->wish.as == IM_AS_THREADS
        || (c->wish.as == IM_AS_EITHER && c->can_share && threads == 1)) {
        add_once(c, (im_layout){instances, threads, instances > 1});
    }
    if (c->wish.as != IM_AS_THREADS) {
        add_once(c, (im_layout){instances, threads, false});
    }
}

/* Powers of two that leave at most a quarter of the cores idle, then half of them and all. */
static void divide(const chooser *c, size_t cores)
{
    for (size_t threads = 1; 2 * threads <= cores; threads *= 2) {
        if (4 * (cores % threads) <= cores) {
            add(c, cores / threads, threads);
        }
    }
    if (cores > 3) {
        add(c, 2, cores / 2);
    }
    add(c, 1, cores);
}

void im_layouts_add(im_layout_wish wish, size_t cores, bool can_share, im_layout **layouts,
                    size_t *count)
{
    const chooser c = {wish, can_share, layouts, count};
    size_t threads = IM_MAX(wish.threads, 1);
    if (wish.instances) {
        add(&c, wish.instances, threads);
        if (!wish.threads && cores / wish.instances > 1) {
            add(&c, wish.instances, cores / wish.instances);
        }
    } else if (!cores) {
        add(&c, 1, threads);
        add(&c, 2, threads);
    } else if (wish.threads) {
        add(&c, cores / threads, threads);
    } else {
        divide(&c, cores);
    }
}

im_layout_label im_layout_words(im_layout layout)
{
    im_layout_label label;
    snprintf(label.text, sizeof label.text, "%zu instance%s x %zu thread%s%s", layout.instances,
             layout.instances == 1 ? "" : "s", layout.threads, layout.threads == 1 ? "" : "s",
             layout.shared ? " in one session" : "");
    return label;
}

size_t im_batch_size_after(size_t size)
{
    size_t step = 1;
    while (size >= 8 && 4 * step <= size) {
        step *= 2;
    }
    return (size / step + 1) * step;
}
