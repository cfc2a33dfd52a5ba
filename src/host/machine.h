/* What the operating system says of the machine. `root` is "" for this one, or on Linux a folder
 * that holds a recording of another. The caller frees what it gets. */
#pragma once

#include "base/json.h"

/* NULL where the system does not say. */
char *im_machine_cpu(const char *root);
char *im_machine_os(const char *root);
char *im_machine_governor(const char *root);

/* An array of the names of NVIDIA's GPUs. */
json_t *im_machine_gpus(const char *root);
/* A boolean, or null where the system does not say. */
json_t *im_machine_on_battery(const char *root);

bool im_machine_has_nvidia_driver(void);
/* The third level of the processor's cache; 0 where the system does not say. */
double im_machine_cache_bytes(void);
