/* Does a suite's tasks: at all sites at once, and on each machine one at a time. */
#pragma once

#include "suite/suite.h"

/* Returns when every task is over, or soon after an interruption. Trouble at a site fails only its
 * own tasks. */
void im_suite_visit(im_suite *suite);
