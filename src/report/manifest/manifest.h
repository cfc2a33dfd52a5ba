/* --export-manifest: a pipeline's manifest, with the placements that were chosen. */
#pragma once

#include "report/report.h"

extern const im_report im_manifest_report;
