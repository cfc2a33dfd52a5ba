/* The processor's own record of having met subnormal numbers. */
#pragma once

#include <stdbool.h>

/* Whether this thread has met any since it last asked. */
bool im_denormals_seen(void);
