/* Derives every statistic, verdict and statistical warning from a group's raw samples. */
#pragma once

#include "result/result.h"

/* Fills in all that result.h marks as derived. Running it again changes nothing. */
void im_analyse_group(im_group *group);

/* The part of that which needs no other case: its summaries, and its statistics as figures. */
void im_summarise_case(im_case *record, const im_group *group);
