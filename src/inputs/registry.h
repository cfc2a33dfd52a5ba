/* The formats whose graphs can be studied. */
#pragma once

#include "format/format.h"
#include "inputs/hints.h"

/* Takes NULL. The hints borrow from the model. */
im_hints im_hints_of(const im_model_file *file);
