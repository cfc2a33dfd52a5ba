/* Finds the sizes that a model was exported for in its file's metadata. */
#pragma once

#include "inputs/study.h"

/* Once the axes have their kinds. The batch is never taken from there. */
void im_metadata_read(im_study *study);
