/* The description of the machine that goes into every result. */
#pragma once

#include "base/json.h"

#include <stddef.h>

/* The cores that workers can keep busy: those they may run on, or the `pinned` count if that is
 * not 0, and no more than the CPU quota pays for. See host/machine.h for `root`. */
size_t im_system_usable_cores(const char *root, size_t pinned);

typedef struct {
    char hex[9];
} im_identity;

/* Of the hardware in a description, so a CI runner keeps it under every host name, and a result
 * from before there were identities has one too. It must never change. */
im_identity im_system_identity(const json_t *system);

/* The keys are those of "system" in docs/results.md. */
json_t *im_system_describe(const char *root, size_t pinned);
