/* What a Core ML model says about its inputs and outputs.
 *
 * A description is {"inputs": [FEATURE...], "outputs": [FEATURE...], "stateful"}. A feature is a
 * port as in format/tensor/signature.h, whose "shape" is the default one, and may have
 *   "enumerated"   the shapes that it takes
 *   "ranges"       [least, most] for each axis; most is -1 where there is no bound
 *   "image"        Pillow's mode, for an image, which is given as [height, width, channels] */
#pragma once

#include "format/tensor/signature.h"

/* An axis is free where the feature takes more than one size. */
bool im_coreml_signature(const json_t *description, im_signature *signature, im_error *err);

/* As in "one of [1,25] [1,50]" or "within [1,1..512]"; nothing for a fixed shape. */
void im_coreml_print_flexibility(im_buffer *out, const json_t *feature);

/* Makes sure that what was read is as above. */
bool im_coreml_check(const json_t *description, im_error *err);
