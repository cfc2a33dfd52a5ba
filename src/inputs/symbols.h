/* Links axes by their names: namesakes are equal, and a name may be a formula of others. */
#pragma once

#include "inputs/study.h"

void im_symbols_link(im_study *study);
