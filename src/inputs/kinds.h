/* Says what each free axis counts, from names and places where the graph did not. */
#pragma once

#include "inputs/study.h"

/* Before the graph is studied, since a name that says "batch" is believed before it. */
void im_kinds_mark_batches(im_study *study);
/* Once the roles are known. Leaves no free axis unknown. */
void im_kinds_mark_rest(im_study *study);
