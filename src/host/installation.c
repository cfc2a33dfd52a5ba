#include "host/installation.h"

#include "base/file.h"
#include "base/str.h"
#include "host/platform.h"

#include <dlfcn.h>
#include <string.h>

/* From a build folder or the worker, the Python host, PREFIX/bin and PREFIX/lib. */
static const char *const places[] = {".", "..", "../lib/infermeter", "infermeter"};

/* The file that holds this code. For a program, dladdr only repeats argv[0]. */
static char *own_file(void)
{
    Dl_info info = {0};
    const char *path = dladdr(places, &info) && info.dli_fname ? info.dli_fname : "";
    const char *name = im_path_name(path);
    bool is_library = strstr(name, ".so.") || im_str_ends(name, ".so") || strstr(name, ".dylib");
    return is_library ? realpath(path, NULL) : im_platform_executable();
}

static char *folder_with_worker(const char *start, const char *place)
{
    char *worker = im_str_format("%s/%s/infermeter-worker", start, place);
    char *folder = im_path_folder(worker);
    char *found = im_file_exists(worker) ? realpath(folder, NULL) : NULL;
    free(folder);
    free(worker);
    return found;
}

char *im_installation_path(const char *name)
{
    char *file = own_file();
    char *start = im_path_folder(file ? file : "/");
    char *folder = NULL;
    for (size_t i = 0; !folder && i < IM_COUNT(places); i++) {
        folder = folder_with_worker(start, places[i]);
    }
    char *path = im_path_join(folder ? folder : start, name);
    free(folder);
    free(start);
    free(file);
    return path;
}

char *im_installation_find(const char *name)
{
    char *path = im_installation_path(name);
    if (!im_file_exists(path)) {
        free(path);
        return NULL;
    }
    return path;
}
