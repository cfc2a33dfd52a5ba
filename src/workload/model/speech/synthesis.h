/* The real-time factor of a text-to-speech model, from the length of what it says. */
#pragma once

#include "workload/model/feed.h"

/* For an analysed case. Does nothing unless the model takes no sound and gives some. */
void im_synthesis_conclude(const im_feeding *feeding, const im_job *job, im_case *record);
