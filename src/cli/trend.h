/* `infermeter trend`. */
#pragma once

#include "cli/exit.h"
#include "spec/spec.h"

void im_trend_add_options(im_options *options);
im_exit im_trend_command(const im_spec *spec, im_error *err);
