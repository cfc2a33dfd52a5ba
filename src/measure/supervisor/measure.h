/* Measures one group: repeats in fresh processes, each in as many waves as memory demands. */
#pragma once

#include "measure/plan/plan.h"

/* Told between repeats and loads, never while a call is timed. May be NULL. */
struct im_progress {
    void (*update)(void *context, const im_group *group, double share_done, const char *doing);
    void *context;
    /* Once for a group that cannot keep to its time. May be NULL. */
    void (*overrun)(void *context, const im_group *group, double needed_ns);
};

/* Leaves raw samples, or a status and a message, in every case of the group. Of the hooks it calls
 * neither `prepare`, `conclude` nor `release`. */
void im_measure(im_experiment *experiment, const im_limits *limits, const im_progress *progress);
