/* Lays out a run of `capacity`. */
#pragma once

#include "present/present.h"

void im_capacity_present(const im_result *run, im_document *document);
