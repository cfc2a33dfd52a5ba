#include "base/environment.h"

#include <stdlib.h>

const char *im_env(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}
