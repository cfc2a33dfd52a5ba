/* Puts what was measured into a case of the result. */
#pragma once

#include "workload/capacity/study.h"

/* Its samples are response times, in two stages; flat out they are the calls' times. */
void im_record_attempt(const im_study *study, const im_attempt *attempt, im_case *record);
/* The setting as params, and how to have it in one's own code. */
void im_record_setting(const im_study *study, const im_contender *contender,
                       const im_setting *setting, im_case *record);
/* Every setting of the survey, with its predicted curve. */
void im_record_survey(const im_study *study, const im_contender *contender, im_case *record);

/* These fail the case and return true if they have cause to. */

/* The contender's own failure, or an interruption that left no `attempt`. */
bool im_record_failure(const im_contender *contender, const im_attempt *attempt, im_case *record);
/* Withholds figures that our own lateness has spoilt. */
bool im_record_lateness(const im_attempt *attempt, im_case *record);
