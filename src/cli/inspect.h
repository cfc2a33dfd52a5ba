/* `infermeter inspect`: what a model is made of, and the inputs that a run would give it. */
#pragma once

#include "cli/exit.h"
#include "spec/spec.h"

void im_inspect_add_options(im_options *options);
im_exit im_inspect(const im_spec *spec, im_error *err);
