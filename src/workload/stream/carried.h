/* Which outputs of a stream's model become its next inputs. */
#pragma once

#include "inputs/study.h"
#include "workload/model/feed.h"

/* Fills `carried` with input -> output, from --carry and from the study, and asks that each such
 * input start as zeros. `sound` names the input that takes the audio. */
bool im_carried_choose(im_feeding *feeding, const im_study *study, const char *sound,
                       json_t *carried, im_error *err);
/* Makes the first call in a throwaway worker, and refuses an output that its input cannot take. A
 * model that fails is not refused here: its cases will say why. */
bool im_carried_check(const im_feeding *feeding, const im_job *job, const json_t *carried,
                      im_error *err);
