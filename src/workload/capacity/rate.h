/* Measures every case at one rate that the user gave, on the same arrivals. */
#pragma once

#include "workload/capacity/study.h"

/* Fills the cases of the study's group. Each has the setting that won a search, if there was one,
 * or else the one that is predicted to give the lowest p99. */
void im_measure_rate(im_study *study, double rate);
