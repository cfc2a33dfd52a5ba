/* Feeds a model real token ids: exactly so many of them, or the rows of a file. */
#pragma once

#include "workload/model/feed.h"

extern const im_feed im_text_feed;
/* Of the places in the batches of a mix, those that hold no token. */
extern const im_metric im_padding_share;
