/* Shows a stream: what was sent, each model's figures, and whether it keeps up. */
#pragma once

#include "present/present.h"

im_presenter im_present_stream;
