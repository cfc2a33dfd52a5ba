/* --explain: the usual causes of slowness, each tried side by side with the case as it is. */
#pragma once

#include "measure/supervisor/measure.h"

/* Leaves "explanation" in the details of the cases that are ok, or a warning. */
im_examination im_explain_cases;
