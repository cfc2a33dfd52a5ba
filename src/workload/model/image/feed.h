/* Feeds a model real pictures, prepared as its own files say. */
#pragma once

#include "workload/model/feed.h"

extern const im_feed im_image_feed;
