#include "host/system.h"

#include "base/random.h"
#include "base/simd.h"
#include "base/str.h"
#include "host/capacity.h"
#include "host/machine.h"
#include "host/platform.h"

#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

size_t im_system_usable_cores(const char *root, size_t pinned)
{
    double cores = (double)(pinned ? pinned : im_platform_allowed_cores());
    return (size_t)fmax(1, fmin(cores, floor(im_capacity_cpu_quota(root))));
}

im_identity im_system_identity(const json_t *system)
{
    const json_t *gpus = json_object_get(system, "gpus");
    im_buffer text = {0};
    /* What the kernel keeps of the memory for itself varies from one boot to the next. */
    im_buffer_printf(&text, "%s|%s|%lld|%.0f", im_json_text(system, "cpu", ""),
                     im_json_text(system, "architecture", ""),
                     (long long)im_json_int(system, "logical_cores", 0),
                     log2(im_json_number(system, "memory_bytes", 1) / 1.1));
    for (size_t i = 0; json_is_string(json_array_get(gpus, i)); i++) {
        im_buffer_printf(&text, "|%s", json_string_value(json_array_get(gpus, i)));
    }
    im_random hash = im_random_named(0, text.data);
    im_identity identity;
    snprintf(identity.hex, sizeof identity.hex, "%08x", (unsigned)(im_random_next(&hash) >> 32));
    im_buffer_free(&text);
    return identity;
}

static void put(json_t *system, const char *key, char *found, const char *fallback)
{
    im_json_set_text(system, key, found ? found : fallback);
    free(found);
}

static void describe_moment(const char *root, json_t *system)
{
    char stamp[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    im_json_set_text(system, "time", stamp);

    double load = NAN;
    getloadavg(&load, 1);
    im_json_set_number(system, "load_average", round(load * 100) / 100);
    put(system, "governor", im_machine_governor(root), NULL);
    json_object_set_new(system, "on_battery", im_machine_on_battery(root));
}

json_t *im_system_describe(const char *root, size_t pinned)
{
    json_t *system = json_object();
    struct utsname kernel = {0};
    uname(&kernel);

    put(system, "cpu", im_machine_cpu(root), kernel.machine);
    im_json_set_text(system, "architecture", kernel.machine);
    im_json_set_text(system, "simd", im_simd_name(im_simd_best()));
    im_json_set_int(system, "logical_cores", sysconf(_SC_NPROCESSORS_ONLN));
    im_json_set_int(system, "usable_cores", (int64_t)im_system_usable_cores(root, pinned));
    im_json_set_number(system, "cpu_quota", im_capacity_cpu_quota(root));
    im_json_set_int(system, "memory_bytes",
                    (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    put(system, "os", im_machine_os(root), kernel.sysname);
    put(system, "platform",
        im_str_format("%s-%s-%s", kernel.sysname, kernel.release, kernel.machine), NULL);
    json_object_set_new(system, "gpus", im_machine_gpus(root));
    im_json_set_text(system, "machine", im_system_identity(system).hex);
    im_json_set_text(system, "host", kernel.nodename);
    json_object_set_new(system, "versions",
                        json_pack("{ss ss}", "infermeter", IM_VERSION, "compiler", __VERSION__));
    describe_moment(root, system);
    return system;
}
