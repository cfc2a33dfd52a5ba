#include "host/machine.h"

#if defined(__linux__)
#include "base/file.h"
#include "base/str.h"
#include "host/linux/probe.h"

#include <unistd.h>

/* The field of the file, or with no key all of it. */
static char *lookup(const char *root, const char *path, const char *key)
{
    char *text = im_probe_read(root, path);
    char *value = key ? im_probe_field(text, key) : im_str_copy(text);
    free(text);
    return value;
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

char *im_machine_cpu(const char *root)
{
    /* Arm boards name themselves, and not their cores. */
    char *name = lookup(root, "/proc/cpuinfo", "model name");
    return name ? name : lookup(root, "/proc/device-tree/model", NULL);
}

char *im_machine_os(const char *root)
{
    return lookup(root, "/etc/os-release", "PRETTY_NAME");
}

char *im_machine_governor(const char *root)
{
    return lookup(root, "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", NULL);
}

json_t *im_machine_gpus(const char *root)
{
    return from_each(root, "/proc/driver/nvidia/gpus", "information", "Model");
}

json_t *im_machine_on_battery(const char *root)
{
    json_t *states = from_each(root, "/sys/class/power_supply", "uevent", "POWER_SUPPLY_STATUS");
    bool discharging = false;
    for (size_t i = 0; i < json_array_size(states); i++) {
        discharging |= im_str_equal(json_string_value(json_array_get(states, i)), "Discharging");
    }
    json_decref(states);
    return json_boolean(discharging);
}

bool im_machine_has_nvidia_driver(void)
{
    return im_file_exists("/dev/nvidiactl") || im_file_exists("/dev/dxg");
}

double im_machine_cache_bytes(void)
{
#if defined(_SC_LEVEL3_CACHE_SIZE)
    return (double)IM_MAX(0, sysconf(_SC_LEVEL3_CACHE_SIZE));
#else
    return 0;
#endif
}
#endif
