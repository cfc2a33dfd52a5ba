/* python:MODULE:FACTORY: a function of the user's that returns the one to time. */
#pragma once

#include "format/format.h"

extern const im_format im_python_format;

/* Refuses what is not MODULE:FUNCTION or FILE.py:FUNCTION, and a file that is missing. */
bool im_python_check_function(const char *reference, im_error *err);
