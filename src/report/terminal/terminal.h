/* The report that every run prints. */
#pragma once

#include "report/terminal/screen.h"
#include "result/result.h"

void im_terminal_report(const im_result *result, const im_screen *screen);

/* How one kind of case is shown. Failures and warnings follow, the same for every kind. */
typedef void im_terminal_view(const im_result *result, const im_screen *screen);

/* A few lines for each case, or a table when there are many. */
im_terminal_view im_terminal_latency;
im_terminal_view im_terminal_kernels;
im_terminal_view im_terminal_scores;
im_terminal_view im_terminal_pipeline;
im_terminal_view im_terminal_stage_count;
im_terminal_view im_terminal_tokenizers;

im_style im_verdict_style(im_verdict verdict);
