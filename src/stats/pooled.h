/* The centre of values that come in clusters, such as the rounds of several processes. */
#pragma once

#include <stddef.h>

/* `values` holds the clusters one after another. The centre is robust, and taken over all values at
 * once. `estimates` gets it once for each cluster, moved by that cluster's pull on it (a
 * jackknife), so that they can be treated as independent; NaN for an empty cluster. */
void im_pool_clusters(const double *values, const size_t *sizes, size_t clusters,
                      double *estimates);
