/* Warms a fresh worker up: for the amount that was given, or until its timings settle. */
#pragma once

#include "measure/supervisor/runner.h"

bool im_warm_up(im_runner *runner);
