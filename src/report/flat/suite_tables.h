/* The tokenizer suite's flat tables, each an array of objects. The caller frees them. */
#pragma once

#include "result/result.h"

/* Their keys in order, up to a NULL. */
extern const char *const im_suite_result_keys[];
extern const char *const im_suite_summary_keys[];

/* A row of `results` for each repeat of each case, and of `summary` for each case that is ok. */
void im_suite_tables(const im_result *result, json_t **results, json_t **summary);
json_t *im_suite_metadata(const im_result *result);
