/* The runtimes, and the options that they share. */
#pragma once

#include "runtime/runtime.h"

/* NULL past the last. */
const im_runtime *im_runtime_at(size_t index);
const im_runtime *im_runtime_named(const char *name);
bool im_runtime_runs(const im_runtime *runtime, const im_format *format);
/* The first that runs the format; every format has one. */
const im_runtime *im_runtime_for(const im_format *format);

/* Sets every runtime's `opt_out` for workers to inherit, since a factory may load any of them. */
void im_runtimes_opt_out(void);

/* --runtime (see choice.h); and --threads, --device and --set, which every runtime that runs models
 * honours. */
extern const im_option_set im_runtime_options;
/* The options of one runtime or, with NULL, of all that run models. */
void im_runtime_add_own_options(im_options *options, const im_runtime *runtime);
/* Both kinds, for all that run models. */
void im_runtime_add_options(im_options *options);
