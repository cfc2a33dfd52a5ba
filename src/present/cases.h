/* The table of cases and their figures, and its parts, of which a workload builds its own. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* Every figure of every case, and the verdicts. */
void im_present_cases(const im_result *run, im_document *document);
/* The time of each stage of a call, where it has several. */
void im_present_stages(const im_result *run, im_document *document);
/* As the answer: a chart of the comparisons and, if they are few, a sentence for each. */
void im_present_verdicts(const im_result *run, im_document *document);

/* Nothing for a time that is NaN. */
void im_cell_time(im_block *table, const char *heading, unsigned look, double ns);
/* Under its metric's heading; nothing if the case has no such figure. */
void im_cell_figure(im_block *table, unsigned look, const im_case *record, const char *key);
/* The case's status if it is not ok, else its verdict or "reference". */
void im_cell_verdict(im_block *table, const char *heading, unsigned look, const im_case *record,
                     const im_group *group);
void im_cell_outputs(im_block *table, unsigned look, const im_case *record);
/* Ends a workload's row with all that it has not shown: its own figures, but for those whose keys
 * are `omitted` (up to NULL), and in minor columns what every case has. */
void im_cells_rest(im_block *table, const im_case *record, const char *const *omitted);
