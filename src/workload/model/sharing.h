/* Gives one model the inputs that were made for another, so that their outputs can be compared.
 * Inputs are matched by name where the names agree, else by position, and numbers are converted
 * where one model takes float16 or int32 for the other's float32 or int64. Channels are moved
 * where one takes them first and the other last. */
#pragma once

#include "workload/model/feed.h"

bool im_sharing_fits(const im_feeding *lender, const im_feeding *borrower);

/* Appends the borrower's copies of one set that is laid out as the lender's are. */
bool im_sharing_copy(const im_feeding *lender, const im_feeding *borrower,
                     const im_tensors *tensors, im_tensors *copies, im_error *err);

/* Replaces the borrower's inputs with copies, and gives it the lender's input source. */
bool im_sharing_lend(const im_feeding *lender, im_feeding *borrower, im_error *err);
