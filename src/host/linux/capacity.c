#include "host/capacity.h"

#if defined(__linux__)
#include "base/file.h"
#include "base/str.h"
#include "host/linux/probe.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

typedef double limit_reader(const char *folder);

static double number_in(const char *folder, const char *file, const char *key, double fallback)
{
    char *text = im_probe_read(folder, file);
    double value = im_probe_number(text, key, fallback);
    free(text);
    return value;
}

static double quota_in(const char *folder)
{
    char *both = im_probe_read(folder, "/cpu.max");
    double quota =
        both ? im_probe_number(both, NULL, -1) : number_in(folder, "/cpu.cfs_quota_us", NULL, -1);
    double period = both ? im_probe_number(strchr(both, ' '), NULL, 0)
                         : number_in(folder, "/cpu.cfs_period_us", NULL, 0);
    free(both);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

static double headroom_in(const char *folder)
{
    double limit = fmin(number_in(folder, "/memory.max", NULL, INFINITY),
                        number_in(folder, "/memory.limit_in_bytes", NULL, INFINITY));
    /* The page cache is charged too, but is given back on demand. */
    double used = fmax(number_in(folder, "/memory.stat", "anon", 0),
                       number_in(folder, "/memory.stat", "total_rss", 0));
    return fmax(limit - used, 0);
}

/* A control group is bound by its own limit and by those of all its parents. */
static double tightest_from(const char *mount, const char *group, limit_reader *read_limit)
{
    char *folder = im_str_format("%s%s", mount, group);
    double limit = read_limit(folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(folder));
    }
    free(folder);
    return limit;
}

/* Lines are "ID:CONTROLLERS:GROUP". Version 2 lists no controllers and has a single mount. */
static double tightest(const char *root, limit_reader *read_limit)
{
    double limit = INFINITY;
    char *lines = im_probe_read(root, "/proc/self/cgroup");
    char *rest = lines;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line) {
            char *mount = im_str_format("%s/sys/fs/cgroup/%s", root, controllers);
            limit = fmin(limit, tightest_from(mount, line, read_limit));
            free(mount);
        }
    }
    free(lines);
    return limit;
}

double im_capacity_cpu_quota(const char *root)
{
    return tightest(root, quota_in);
}

uint64_t im_capacity_free_bytes(const char *root)
{
    double total_kb = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 1024;
    double available = 1024 * number_in(root, "/proc/meminfo", "MemAvailable", total_kb);
    return (uint64_t)fmin(available, tightest(root, headroom_in));
}

double im_capacity_busy_ticks(const char *root)
{
    /* User, nice and system. Idling and waiting for a disk follow, then interrupts, which may be
     * the measured model's own. */
    enum {
        BUSY_COLUMNS = 3
    };
    char *text = im_probe_read(root, "/proc/stat");
    char *columns = im_probe_field(text, "cpu");
    char *rest = columns;
    double ticks = 0;
    for (size_t i = 0; rest && i < BUSY_COLUMNS; i++) {
        ticks += strtod(rest, &rest);
    }
    free(columns);
    free(text);
    /* Some sandboxes show only zeros. */
    return ticks > 0 ? ticks : NAN;
}
#endif
