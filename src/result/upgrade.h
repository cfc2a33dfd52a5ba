/* Gives a result that was saved without axes those that its run would have now. */
#pragma once

#include "result/result.h"

/* For a group whose cases have all been read. */
void im_upgrade_axes(im_group *group);
