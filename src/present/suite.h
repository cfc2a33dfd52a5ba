/* The runs of a suite at a glance, with the machines side by side. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* As the answer. It adds nothing to a result that is no suite's. */
void im_present_suite(const im_result *result, im_document *document);
/* Whether a suite has so many runs that each one's own tables belong in the appendix. */
bool im_suite_is_crowded(const im_result *result);
