#include "base/environment.h"

#include "base/str.h"

#include <stdlib.h>

const char *im_env(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

char *im_env_cache_path(const char *name)
{
    const char *caches = im_env("XDG_CACHE_HOME", NULL);
    return im_str_format("%s%s/infermeter/%s", caches ? caches : im_env("HOME", "."),
                         caches ? "" : "/.cache", name);
}
