/* --runtime: the runtimes that a user may name, and the settings that each is compared with. */
#pragma once

#include "runtime/registry.h"

/* The runtime that runs models under this name, as --runtime and a manifest have it. */
const im_runtime *im_runtime_chosen(const char *name, im_error *err);
/* An array of such names, or NULL. */
bool im_runtime_check_list(const json_t *names, im_error *err);
/* The message names the runtimes that do run the format. */
bool im_runtime_check_runs(const im_runtime *runtime, const im_format *format, im_error *err);

/* Whether a key of --set is known to be meant for another runtime. */
bool im_runtime_disowns(const im_runtime *runtime, const char *key);

/* The points, as in spec/sweep.h, of the options that are compared on one runtime: those of every
 * runtime, its own, and `more`, which may be NULL. `name` is NULL, or that under which
 * values["runtime"] lists it. Among several runtimes, each gets only its own keys of --set. */
json_t *im_runtime_points(const im_runtime *runtime, const char *name, const im_options *more,
                          const json_t *values, im_error *err);
/* Puts the runtime's name into a point's params and, if it varies, first among its axes. */
void im_runtime_mark_point(json_t *point, const char *name, bool varies);
