/* What `compare` and the gate found. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* Each pair of an old and a new case, and the cases that only one side has. */
void im_present_changes(const im_result *changes, im_document *document);
/* As the answer: its checks, if there was a gate; of many, those that did not pass. */
void im_present_gate(const im_result *result, im_document *document);
