/* What waiting for a core means for a case's figures. docs/method.md has the reasoning. */
#pragma once

#include "result/result.h"

/* Whether the slice's time can be taken as the model's own, once its known waits are left out. */
bool im_slice_is_clear(const im_slice *slice);

/* The most by which crowding can have lengthened a time. */
double im_crowding_factor(double crowding);
/* Over all of the case's time. */
double im_mean_crowding(const im_case *record);

/* Fills in `waiting`, from a summary that is already there. */
void im_summarise_waiting(im_case *record);
/* True if there was enough to warn of. */
bool im_warn_about_waiting(im_case *record, const im_group *group);
