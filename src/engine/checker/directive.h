/* What an OpenCL source says about how it is to be launched. */
#pragma once

#include <stddef.h>

/* From a line such as "#define ELEMENTS_PER_WORK_ITEM 4"; at least 1. */
size_t im_directive_elements_per_item(const char *source);
