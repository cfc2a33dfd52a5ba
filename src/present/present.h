/* Turns an analysed result into a document. It computes nothing, and knows no workload. */
#pragma once

#include "document/document.h"
#include "result/result.h"

/* Lays out the cases of one run, which has at least one. Failures, warnings, stages, diagnoses, the
 * gate, sweeps and samples are shown for every workload alike. */
typedef void im_presenter(const im_result *run, im_document *document);

/* `presenter_of` finds that of a run by its first case. Where it is NULL or gives NULL, the run is
 * shown as a table of every figure. */
void im_present(const im_result *result, im_presenter *(*presenter_of)(const im_case *record),
                im_document *document);
