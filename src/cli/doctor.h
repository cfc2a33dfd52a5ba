/* `infermeter doctor`: the machine, its noise, and which runtimes and devices are usable. */
#pragma once

#include "cli/exit.h"
#include "spec/spec.h"

void im_doctor_add_options(im_options *options);
im_exit im_doctor(const im_spec *spec, im_error *err);
