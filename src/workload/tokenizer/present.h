/* The tokenizer suite: a table for each text, ranked by bytes a second. */
#pragma once

#include "present/present.h"

im_presenter im_tokenizer_present;
