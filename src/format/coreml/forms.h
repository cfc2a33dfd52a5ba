/* The three forms in which a description is stored: a Model message, and the two files of a
 * compiled bundle. Each reader fills an empty object, which im_coreml_check must then pass. */
#pragma once

#include "format/tensor/signature.h"

bool im_coreml_read_message(im_bytes model, json_t *description, im_error *err);
bool im_coreml_read_metadata(const json_t *metadata, json_t *description, im_error *err);
bool im_coreml_read_program(im_bytes text, json_t *description, im_error *err);
