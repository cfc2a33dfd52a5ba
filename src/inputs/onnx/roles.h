/* Gives each input, or each of its parts, the role that the graph shows. */
#pragma once

#include "inputs/onnx/facts.h"

/* Once sizes have been followed. */
void im_roles_trace(im_study *study);
