/* Core ML models, through coremltools in the Python host. Its adapter finds the model's description
 * (see format/coreml/description.h) and its compute units as the stage's "description" and "units".
 */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_coreml;
