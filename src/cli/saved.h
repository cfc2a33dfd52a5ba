/* `infermeter report` and `infermeter compare`, which work on saved results. */
#pragma once

#include "cli/exit.h"
#include "spec/spec.h"

void im_report_add_options(im_options *options);
im_exit im_report_command(const im_spec *spec, im_error *err);

void im_compare_add_options(im_options *options);
im_exit im_compare_command(const im_spec *spec, im_error *err);
