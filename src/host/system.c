#include "host/system.h"

#include "base/file.h"
#include "base/simd.h"
#include "base/str.h"
#include "host/capacity.h"
#include "host/platform.h"
#include "host/probe.h"

#include <math.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

size_t im_system_usable_cores(const char *root, size_t pinned)
{
    double cores = (double)(pinned ? pinned : im_platform_allowed_cores());
    return (size_t)fmax(1, fmin(cores, floor(im_capacity_cpu_quota(root))));
}

/* The field of the file, or with no key all of it. */
static char *lookup(const char *root, const char *path, const char *key)
{
    char *text = im_probe_read(root, path);
    char *value = key ? im_probe_field(text, key) : im_str_copy(text);
    free(text);
    return value;
}

static void put(json_t *system, const char *key, char *found, const char *fallback)
{
    im_json_set_text(system, key, found ? found : fallback);
    free(found);
}

static char *cpu_name(const char *root)
{
    /* Arm boards name themselves, and not their cores. */
    char *name = lookup(root, "/proc/cpuinfo", "model name");
    return name ? name : lookup(root, "/proc/device-tree/model", NULL);
}

/* The value in the same file of each subfolder. */
static json_t *from_each(const char *root, const char *folder, const char *file, const char *key)
{
    json_t *values = json_array();
    char *full = im_str_format("%s%s/", root, folder);
    char **names = NULL;
    size_t count = 0;
    im_file_list(full, &names, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        char *path = im_path_join(names[i], file);
        char *value = lookup(full, path, key);
        if (value) {
            json_array_append_new(values, im_json_from_text(value));
        }
        free(value);
        free(path);
        free(names[i]);
    }
    free(names);
    free(full);
    return values;
}

static bool on_battery(const char *root)
{
    json_t *states = from_each(root, "/sys/class/power_supply", "uevent", "POWER_SUPPLY_STATUS");
    bool discharging = false;
    for (size_t i = 0; i < json_array_size(states); i++) {
        discharging |= im_str_equal(json_string_value(json_array_get(states, i)), "Discharging");
    }
    json_decref(states);
    return discharging;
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
    put(system, "governor",
        lookup(root, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", NULL), NULL);
    json_object_set_new(system, "on_battery", json_boolean(on_battery(root)));
}

json_t *im_system_describe(const char *root, size_t pinned)
{
    json_t *system = json_object();
    struct utsname kernel = {0};
    uname(&kernel);

    put(system, "cpu", cpu_name(root), kernel.machine);
    im_json_set_text(system, "architecture", kernel.machine);
    im_json_set_text(system, "simd", im_simd_name(im_simd_best()));
    im_json_set_int(system, "logical_cores", sysconf(_SC_NPROCESSORS_ONLN));
    im_json_set_int(system, "usable_cores", (int64_t)im_system_usable_cores(root, pinned));
    im_json_set_number(system, "cpu_quota", im_capacity_cpu_quota(root));
    im_json_set_int(system, "memory_bytes",
                    (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    put(system, "os", lookup(root, "/etc/os-release", "PRETTY_NAME"), kernel.sysname);
    put(system, "platform",
        im_str_format("%s-%s-%s", kernel.sysname, kernel.release, kernel.machine), NULL);
    json_object_set_new(system, "gpus",
                        from_each(root, "/proc/driver/nvidia/gpus", "information", "Model"));
    json_object_set_new(system, "versions",
                        json_pack("{ss ss}", "infermeter", IM_VERSION, "compiler", __VERSION__));
    describe_moment(root, system);
    return system;
}
