/* The runs of a suite at a glance, with the machines side by side. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* As the answer. The runs' own blocks, from `first` on, go to the appendix if the runs are many. It
 * does nothing for a result that is no suite's. */
void im_present_suite(const im_result *result, size_t first, im_document *document);
