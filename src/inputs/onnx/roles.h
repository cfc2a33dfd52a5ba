/* Finds each input's role by following its values to the nodes that make something of them. */
#pragma once

#include "inputs/onnx/facts.h"

/* Once sizes have been followed. */
void im_roles_trace(im_study *study);
