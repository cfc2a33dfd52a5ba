/* A comparison's result, as the library's user sees it. */
#pragma once

#include "base/buffer.h"

#include <infermeter/infermeter.h>

/* Reads a result file of one group, and on success takes over its text. */
bool im_api_result_create(im_buffer *json, infermeter_result **result, im_error *err);
