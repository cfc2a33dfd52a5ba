/* The arithmetic in a problem's description, as in "4 * (m*k + k*n + m*n)". */
#pragma once

#include "base/json.h"

/* A formula is a number, or a string of numbers, names, + - * / and brackets. `names` is an object
 * of numbers. The value is finite. */
bool im_formula_evaluate(const json_t *formula, const json_t *names, double *value, im_error *err);
