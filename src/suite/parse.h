/* A suite's file, which docs/suite.schema.json describes. */
#pragma once

#include "suite/suite.h"

/* Adds a run for each point of each matrix. Paths are taken from the working folder. `overrides`
 * are words that follow every run's own options. A message names the key. */
bool im_suite_parse(const json_t *json, const json_t *overrides, im_suite *suite, im_error *err);
