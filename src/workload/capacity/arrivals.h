/* When requests are due: at random, evenly, or as in the user's file. */
#pragma once

#include "base/error.h"
#include "measure/worker/queue.h"

typedef struct {
    bool even;
    double *gaps; /* a file's, before each of its requests, with a mean of 1 */
    size_t count;
    double rate; /* a file's own, in requests a second */
    uint64_t seed;
} im_arrivals;

/* `kind` is "poisson", "even" or a path. Free the gaps even if this fails. */
bool im_arrivals_read(const char *kind, im_arrivals *arrivals, im_error *err);
/* Times in seconds, one at the start of each line, in any order; a header is passed over. */
bool im_arrivals_parse(const char *text, im_arrivals *arrivals, im_error *err);
bool im_arrivals_are_random(const im_arrivals *arrivals);

/* Requests for several fresh crews in turn. The owner frees the gaps. */
typedef struct {
    double *gaps; /* in units of the mean; `count` for each part */
    size_t parts, count;
    size_t lead_in; /* so many of each part only fill the queue, and are not recorded */
    double rate;    /* requests a second */
    /* If not 0, a longer gap is cut to this, since every instance would only be idle for longer. */
    double longest_gap_ns;
} im_load;

/* Each `draw` gives other random arrivals. Those that are recorded have exactly the load's rate. */
im_load im_load_draw(const im_arrivals *arrivals, size_t draw, size_t parts, size_t recorded,
                     size_t lead_in);
/* A view of one part. */
im_load im_load_part(const im_load *load, size_t part);
/* Writes the due times of the first `queue->count` of a part. Returns the time that was cut from
 * between the recorded ones. */
double im_load_write(const im_load *load, size_t part, im_queue *queue);
