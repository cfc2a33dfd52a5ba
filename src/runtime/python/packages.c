#include "runtime/python/packages.h"

#include "base/file.h"
#include "base/str.h"
#include "host/process.h"
#include "runtime/python/host.h"

#include <string.h>
#include <unistd.h>

/* Prints a line of JSON, after whatever the interpreter's start prints: its prefix, and its path
 * without the current folder. */
static const char ASK[] = "import sys; sys.path[:] = filter(None, sys.path); import json; "
                          "print('\\n' + json.dumps([sys.prefix] + sys.path))";

static json_t *last_line(im_bytes printed)
{
    size_t start = printed.size ? printed.size - 1 : 0;
    while (start && printed.data[start - 1] != '\n') {
        start--;
    }
    return printed.size
             ? json_loadb((const char *)printed.data + start, printed.size - start, 0, NULL)
             : NULL;
}

static bool ask_places(const char *interpreter, json_t **places, im_error *err)
{
    im_launch launch = {(const char *const[]){interpreter, "-c", ASK, NULL}, .output = -1};
    im_file printed = {0};
    pid_t pid = 0;
    bool ok = im_file_scratch(&launch.output, err) && im_process_start(&launch, &pid, err);
    if (ok) {
        im_process_wait(pid);
        ok = im_file_map_descriptor(launch.output, &printed, err);
    }
    *places = last_line(printed.bytes);
    im_file_unmap(&printed);
    if (launch.output >= 0) {
        close(launch.output);
    }
    return ok
        && (json_is_string(json_array_get(*places, 0))
            || im_fail(err, "%s does not work as Python; name another with --python", interpreter));
}

static char *file_in(const json_t *place, const char *folder, const char *prefix)
{
    char *whole = im_path_join(json_is_string(place) ? json_string_value(place) : "", folder);
    char *found = NULL;
    char **names = NULL;
    size_t count = 0;
    im_file_list(whole, &names, &count, &(im_error){0});
    for (size_t i = 0; i < count; i++) {
        found = !found && im_str_starts(names[i], prefix) ? im_path_join(whole, names[i]) : found;
        free(names[i]);
    }
    free(names);
    free(whole);
    return found;
}

static bool refuse(const char *package, const char *interpreter, const char *home, im_error *err)
{
    im_buffer word = {0};
    im_str_add_shell_word(&word, interpreter);
    im_error_write(err,
                   "%s is not installed in %s; install it with `%s -m pip install %s`, or name "
                   "another interpreter with --python",
                   package, home, word.data, package);
    im_buffer_free(&word);
    return false;
}

bool im_python_find_library(const json_t *params, const char *package, const char *folder,
                            const char *prefix, char **path, im_error *err)
{
    json_t *places = NULL;
    char *interpreter = im_python_interpreter(params, err);
    bool ok = interpreter && ask_places(interpreter, &places, err);
    const json_t *home = json_array_get(places, 0);
    *path = NULL;
    for (size_t i = 1; ok && !*path && i <= json_array_size(places); i++) {
        *path = i < json_array_size(places) ? file_in(json_array_get(places, i), folder, prefix)
                                            : file_in(home, "lib", prefix);
    }
    ok = ok && (*path || refuse(package, interpreter, json_string_value(home), err));
    json_decref(places);
    free(interpreter);
    return ok;
}
