#include "format/hub/gather.h"

#include "base/file.h"
#include "base/str.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The caller frees it. NULL if there is no such file. */
static char *real_folder_of(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = real ? im_path_folder(real) : NULL;
    free(real);
    return folder;
}

static bool is_scattered(const im_model_file *file)
{
    char *home = real_folder_of(file->paths[0]);
    bool scattered = false;
    for (size_t i = 1; !scattered && i < file->path_count; i++) {
        char *folder = real_folder_of(file->paths[i]);
        scattered = !im_str_equal(folder, home);
        free(folder);
    }
    free(home);
    return scattered;
}

/* REPOSITORY/gathered/COMMIT/PATH for REPOSITORY/snapshots/COMMIT/PATH; else NULL. */
static char *place_for(const char *path)
{
    static const char snapshots[] = "/snapshots/";
    char *folder = im_path_folder(path);
    char *real = realpath(folder, NULL);
    const char *repository = real ? strstr(real, "/models--") : NULL;
    const char *rest = repository ? strchr(repository + 1, '/') : NULL;
    char *place = rest && im_str_starts(rest, snapshots)
                    ? im_str_format("%.*s/gathered/%s/%s", (int)(rest - real), real,
                                    rest + strlen(snapshots), im_path_name(path))
                    : NULL;
    free(real);
    free(folder);
    return place;
}

/* A commit's files never change, so what is there already is right. */
static bool bring(const char *path, im_error *err)
{
    char *place = place_for(path);
    char *folder = place ? im_path_folder(place) : NULL;
    char *real = realpath(path, NULL);
    bool ok = ((place && real) || im_fail(err, "%s is not in the snapshot", path))
           && im_file_make_folders(folder, err);
    if (ok && link(real, place) != 0 && errno != EEXIST) {
        im_file mapped = {0};
        ok = im_file_map(real, &mapped, err) && im_file_write(place, mapped.bytes, err);
        im_file_unmap(&mapped);
    }
    free(real);
    free(folder);
    free(place);
    return ok;
}

bool im_hub_gather(const im_model_file *file, char **path, im_error *err)
{
    bool needed = !file->format->pick && is_scattered(file);
    bool wanted = needed || (file->format->list_companions && file->path_count > 1);
    char *place = wanted ? place_for(*path) : NULL;
    bool ok = true;
    for (size_t i = 0; place && ok && i < file->path_count; i++) {
        ok = bring(file->paths[i], err)
          || im_error_context(err, "putting %s beside its data", *path);
    }
    if (place && ok) {
        free(*path);
        *path = place;
    } else {
        free(place);
    }
    /* Most runtimes can still use a cache that is read-only. */
    return ok || !needed;
}
