/* What --profile and --explain found. */
#pragma once

#include "document/document.h"
#include "result/result.h"

void im_present_diagnosis(const im_result *run, im_document *document);
