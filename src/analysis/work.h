/* Whether two cases were given the same amount of work, without which their times say nothing of
 * which is faster. */
#pragma once

#include "result/result.h"

/* An input that only one of the two takes, such as a mask, is no difference. */
bool im_same_work(const im_case *record, const im_case *reference);
/* One number that changes with the size of its inputs. */
double im_work_size(const im_case *record);
