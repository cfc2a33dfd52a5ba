/* Where a report may go. A `key` is that of an option. */
#pragma once

#include "spec/spec.h"

/* Whether an --export option other than `except`, which may be NULL, names the path. */
bool im_is_exported_to(const im_spec *spec, const char *path, const char *except);
/* That the report can be written there, and would replace no input and no other report. */
bool im_report_check_path(const im_spec *spec, const char *key, const char *path, bool make_folder,
                          im_error *err);
