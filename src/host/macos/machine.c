#include "host/machine.h"

#if defined(__APPLE__)
#include "base/str.h"

#include <sys/sysctl.h>

static char *lookup(const char *name, const char *prefix)
{
    char value[256] = "";
    size_t size = sizeof value - 1;
    return sysctlbyname(name, value, &size, NULL, 0) == 0 ? im_str_format("%s%s", prefix, value)
                                                          : NULL;
}

char *im_machine_cpu(const char *root)
{
    (void)root;
    return lookup("machdep.cpu.brand_string", "");
}

char *im_machine_os(const char *root)
{
    (void)root;
    return lookup("kern.osproductversion", "macOS ");
}

char *im_machine_governor(const char *root)
{
    (void)root;
    return NULL;
}

json_t *im_machine_gpus(const char *root)
{
    (void)root;
    return json_array();
}

/* Only the IOKit framework knows, and it is not linked. */
json_t *im_machine_on_battery(const char *root)
{
    (void)root;
    return json_null();
}

bool im_machine_has_nvidia_driver(void)
{
    return false;
}

double im_machine_cache_bytes(void)
{
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    return sysctlbyname("hw.l3cachesize", &bytes, &size, NULL, 0) == 0 ? (double)bytes : 0;
}
#endif
