/* Reads what a Core ML model says about its inputs and outputs, on any system.
 *
 * A description is {"inputs": [FEATURE...], "outputs": [FEATURE...], "stateful"}. A feature is a
 * port as in format/tensor/signature.h, whose "shape" is the default one, and may have
 *   "enumerated"   the shapes that it takes
 *   "ranges"       [least, most] for each axis; most is -1 where there is no bound
 *   "image"        Pillow's mode, for an image, which is given as [height, width, channels] */
#pragma once

#include "format/tensor/signature.h"

/* By its extension: .mlpackage, .mlmodelc or .mlmodel. */
bool im_coreml_is_model(const char *path);

/* A compiled bundle that has neither metadata.json nor model.mil lists no features. The caller
 * releases the description. */
bool im_coreml_describe(const char *path, json_t **description, im_error *err);

/* An axis is free where the feature takes more than one size. */
bool im_coreml_signature(const json_t *description, im_signature *signature, im_error *err);

/* As in "one of [1,25] [1,50]" or "within [1,1..512]"; nothing for a fixed shape. */
void im_coreml_print_flexibility(im_buffer *out, const json_t *feature);

/* The three forms: a Model message, and the two files of a compiled bundle. Each fills an empty
 * object, of which im_coreml_check then makes sure that it is as above. */
bool im_coreml_read_message(im_bytes model, json_t *description, im_error *err);
bool im_coreml_read_metadata(const json_t *metadata, json_t *description, im_error *err);
bool im_coreml_read_program(im_bytes text, json_t *description, im_error *err);
bool im_coreml_check(const json_t *description, im_error *err);
