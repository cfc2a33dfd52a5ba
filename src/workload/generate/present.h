/* Lays out a run of `generate`. */
#pragma once

#include "present/present.h"

void im_generate_present(const im_result *run, im_document *document);
