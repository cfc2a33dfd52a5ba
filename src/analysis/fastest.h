/* Among rivals that a gate has bounded, the fastest that keeps every bound. */
#pragma once

#include "result/result.h"

/* Of an ok case's time over its reference's; exactly 1 for the reference. */
im_ratio im_relative_time(const im_case *record);
/* By more than the group's threshold, and with intervals that do not meet. */
bool im_is_surely_faster(const im_case *record, const im_case *other, const im_group *group);

/* From the gate's checks, for each group of rivals: {"group", "case", "close"}. "case" is null if
 * none passed all of its checks, and "close" names another that did and may be as fast. */
json_t *im_fastest_within(const im_result *result, const json_t *checks);
