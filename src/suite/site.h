/* The places that --on names. */
#pragma once

#include "spec/spec.h"

typedef enum {
    IM_SITE_LOCAL,
    IM_SITE_SSH,
    IM_SITE_SLURM,
} im_site_kind;

typedef struct {
    im_site_kind kind;
    char *name; /* "local", "ssh://HOST", "slurm" or "slurm:PARTITION" */
} im_site;

extern const im_option_set im_site_options;

/* Without --on, there is only this machine. Free each name and the array, even on failure. */
bool im_sites_from_spec(const im_spec *spec, im_site **sites, size_t *count, im_error *err);
/* NULL for the cluster's default. */
const char *im_site_partition(const im_site *site);
