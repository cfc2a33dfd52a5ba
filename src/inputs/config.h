/* Finds the sizes that a model works at in the config.json beside it. */
#pragma once

#include "inputs/study.h"

/* Once the axes have their kinds. They are only preferred: the user and the graph come first. */
void im_config_read(im_study *study);
