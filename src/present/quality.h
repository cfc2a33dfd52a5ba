/* Quality beside speed, memory and size: one table and one chart for each group that was scored. */
#pragma once

#include "document/document.h"
#include "result/result.h"

void im_present_quality(const im_result *run, im_document *document);
