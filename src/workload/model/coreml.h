/* Gives a Core ML model shapes that its description allows, and ids that are likely to be valid. */
#pragma once

#include "workload/model/feed.h"

extern const im_feed im_coreml_feed;
