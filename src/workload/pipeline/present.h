/* A pipeline: the search for placements if there was one, each stage, and the sequence. */
#pragma once

#include "present/present.h"

im_presenter im_pipeline_present;
