/* What `trend` found. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* False, with nothing added, for a result that is no trend. */
bool im_present_trend(const im_result *result, im_document *document);
