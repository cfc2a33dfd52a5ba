/* What a reader must know before trusting a run's figures: its failures and warnings. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* The run's tables are among the blocks from `first` on; a mark in them is explained. */
void im_present_remarks(const im_result *run, size_t first, im_document *document);
