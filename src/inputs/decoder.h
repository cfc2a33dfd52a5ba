/* Relates a decoder's lengths: its cache, its new tokens, the mask over both, and their positions.
 */
#pragma once

#include "inputs/study.h"

void im_decoder_link(im_study *study);
