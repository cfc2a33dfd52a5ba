/* The supervisor's side of the host: which interpreter, and what is wrong before it starts. */
#include "runtime/python/host.h"

#include "base/file.h"
#include "base/str.h"
#include "host/installation.h"

#include <string.h>
#include <unistd.h>

const im_option_set im_python_options = {
    "Python",
    (const im_option[]){
        {"python", "PATH", IM_OPTION_TEXT, IM_OPTION_PARAM,
         .help = "the interpreter, or its environment's folder (default: the active environment, "
                 "else the one that holds infermeter, else python3)"},
        {0},
    },
};

/* The path is kept as it is: through its link, an environment's interpreter would lose its home. */
static char *program_in(const char *folder, const char *name)
{
    char *path = folder && *folder ? im_path_join(folder, name) : NULL;
    if (path && (access(path, X_OK) != 0 || im_file_is_folder(path))) {
        free(path);
        return NULL;
    }
    return path;
}

static char *program_on_path(const char *name)
{
    char *found = NULL;
    for (const char *rest = getenv("PATH"); rest && *rest && !found; rest += *rest == ':') {
        char *folder = im_str_copy_n(rest, strcspn(rest, ":"));
        found = program_in(folder, name);
        rest += strlen(folder);
        free(folder);
    }
    return found;
}

static char *named_interpreter(const char *name, im_error *err)
{
    char *path = strchr(name, '/') ? program_in(".", name) : program_on_path(name);
    path = path ? path : program_in(name, "bin/python");
    if (!path) {
        im_error_write(err,
                       "--python %s is neither a program nor an environment with bin/python; "
                       "give the path of Python 3.9 or later",
                       name);
    }
    return path;
}

/* That of the environment into which pip put the program, which need not be active. */
static char *neighbouring_interpreter(void)
{
    char *mark = im_installation_find("../../pyvenv.cfg");
    mark = mark ? mark : im_installation_find("../../conda-meta");
    char *folder = mark ? im_path_folder(mark) : NULL;
    char *environment = folder ? realpath(folder, NULL) : NULL;
    char *path = program_in(environment, "bin/python");
    free(environment);
    free(folder);
    free(mark);
    return path;
}

static char *usual_interpreter(im_error *err)
{
    char *path = program_in(getenv("VIRTUAL_ENV"), "bin/python");
    path = path ? path : program_in(getenv("CONDA_PREFIX"), "bin/python");
    path = path ? path : neighbouring_interpreter();
    path = path ? path : program_on_path("python3");
    if (!path) {
        im_error_write(err, "no environment is active and python3 is not on PATH; install Python "
                            "3.9 or later, or name an interpreter with --python");
    }
    return path;
}

char *im_python_interpreter(const json_t *params, im_error *err)
{
    const char *name = im_json_text(params, "python", NULL);
    return name ? named_interpreter(name, err) : usual_interpreter(err);
}

bool im_python_plan(const json_t *stage, json_t *command, im_error *err)
{
    char *interpreter = im_python_interpreter(json_object_get(stage, "params"), err);
    char *script = im_installation_path("python/host.py");
    bool ok =
        interpreter
        && (im_file_exists(script) || im_fail(err, "%s is missing; reinstall infermeter", script));
    if (ok) {
        json_array_append_new(command, im_json_from_text(interpreter));
        json_array_append_new(command, im_json_from_text(script));
    }
    free(script);
    free(interpreter);
    return ok;
}
