/* A handle's settings are option rows, given one at a time by key and value. */
#pragma once

#include "spec/spec.h"

/* The rows' defaults. */
im_spec im_settings_create(const im_options *options);

/* Replaces the value of one of the `keys`, a list of rows' names that ends with NULL. A failure
 * changes nothing. */
bool im_settings_set(im_spec *settings, const im_options *options, const char *const *keys,
                     const char *key, const char *value, im_error *err);
