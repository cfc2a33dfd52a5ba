/* OpenVINO's IR: a graph in XML, with its weights in a .bin file of the same name. The runtime is
 * asked for its signature. */
#pragma once

#include "format/format.h"

extern const im_format im_openvino_format;
