#include "runtime/llamacpp/build.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/random.h"
#include "base/str.h"
#include "host/installation.h"
#include "host/process.h"
#include "host/temporary.h"

#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* The shim is not linked: the library is opened first, and gives it its symbols. */
#if defined(__APPLE__)
#define LIBRARY "libllama.dylib"
#define LINKING "-Wl,-undefined,dynamic_lookup"
#else
#define LIBRARY "libllama.so"
#define LINKING ""
#endif

/* The first of the folder's places that holds the file, or NULL. */
static char *place_with(const char *folder, const char *const *places, const char *name)
{
    char *found = NULL;
    for (; *places && !found; places++) {
        char *place = im_path_join(folder, *places);
        char *path = im_path_join(place, name);
        found = im_file_exists(path) ? realpath(place, NULL) : NULL;
        free(path);
        free(place);
    }
    return found;
}

/* An installation, its bin, a checkout, or the build folder of one. */
static char *library_near(const char *folder)
{
    static const char *const places[] = {".", "lib", "lib64", "bin", "build/bin", NULL};
    static const char *const beside[] = {"../lib", "../lib64", NULL};
    char *place = place_with(folder, places, LIBRARY);
    if (!place && (im_str_ends(folder, "/bin") || im_str_ends(folder, "/bin/"))) {
        place = place_with(folder, beside, LIBRARY);
    }
    char *path = place ? im_path_join(place, LIBRARY) : NULL;
    free(place);
    return path;
}

static char *library_on_path(void)
{
    char *found = NULL;
    for (const char *rest = im_env("PATH", ""); *rest && !found; rest += *rest == ':') {
        char *folder = im_str_copy_n(rest, strcspn(rest, ":"));
        found = *folder == '/' ? library_near(folder) : NULL;
        rest += strlen(folder);
        free(folder);
    }
    return found;
}

static bool find_library(const char *wanted, im_llama_build *build, im_error *err)
{
    if (!wanted) {
        build->library = library_on_path();
        return build->library
            || im_fail(err, "llama.cpp was not found near any folder of PATH; install it, as with "
                            "`conda install -c conda-forge llama.cpp`, or name a build's folder "
                            "with --llama-lib");
    }
    build->library = im_file_is_folder(wanted) ? library_near(wanted) : realpath(wanted, NULL);
    return build->library
        || im_fail(err,
                   "--llama-lib: there is no " LIBRARY " at %s; name the folder in which "
                   "llama.cpp is installed, or was built with -DBUILD_SHARED_LIBS=ON",
                   wanted);
}

static bool find_headers(im_llama_build *build, im_error *err)
{
    static const char *const places[] = {"include", "../include", "../../include", NULL};
    static const char *const ggml_places[] = {".", "../ggml/include", NULL};
    char *folder = im_path_folder(build->library);
    build->headers = place_with(folder, places, "llama.h");
    build->ggml_headers = build->headers ? place_with(build->headers, ggml_places, "ggml.h") : NULL;
    bool ok = build->ggml_headers
           || im_fail(err,
                      "%s has no headers near it; copy include/*.h and ggml/include/*.h from "
                      "the source of the same release into %s/include",
                      build->library, folder);
    free(folder);
    return ok;
}

/* The text of all that decides what the shim becomes. */
static bool read_sources(const im_llama_build *build, im_buffer *text, im_error *err)
{
    char *paths[] = {
        im_installation_path("llama/shim.c"),
        im_installation_path("llama/shim.h"),
        im_path_join(build->headers, "llama.h"),
        im_path_join(build->ggml_headers, "ggml.h"),
        im_path_join(build->ggml_headers, "ggml-backend.h"),
    };
    bool ok = true;
    for (size_t i = 0; i < IM_COUNT(paths); i++) {
        im_file file = {0};
        ok = ok && im_file_map(paths[i], &file, err);
        im_buffer_add(text, file.bytes.data, file.bytes.size);
        im_file_unmap(&file);
        free(paths[i]);
    }
    return ok;
}

static bool name_shim(im_llama_build *build, im_error *err)
{
    char *folder = im_env_cache_path("shims");
    struct utsname system = {0};
    im_buffer text = {0};
    bool ok = read_sources(build, &text, err);
    uname(&system);
    build->shim =
        im_str_format("%s/llama-%s-%s-%016llx.so", folder, system.sysname, system.machine,
                      (unsigned long long)im_random_named(0, im_buffer_text(&text)).state);
    im_buffer_free(&text);
    free(folder);
    return ok;
}

bool im_llama_build_find(const char *wanted, im_llama_build *build, im_error *err)
{
    return find_library(wanted, build, err) && find_headers(build, err) && name_shim(build, err);
}

static bool explain_compiler(const im_llama_build *build, int status, int output, im_error *err)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
        return im_fail(err, "no C compiler was found, and each build of llama.cpp needs one once; "
                            "install one, or name it in CC");
    }
    char printed[4000] = {0};
    const char *line =
        pread(output, printed, sizeof printed - 1, 0) > 0 ? strstr(printed, "error") : NULL;
    line = line ? line : printed;
    return im_fail(err,
                   "cannot compile against %s/llama.h (%.*s); use a build of llama.cpp from "
                   "b5649 to b9222, and a C compiler that works",
                   build->headers, (int)strcspn(line, "\n"), line);
}

/* The shell splits CC into words, as make does, and looks for what only newer headers have. */
static bool run_compiler(const im_llama_build *build, const char *target, im_error *err)
{
    static const char script[] =
        "has() { grep -q \"$2\" \"$3\" && echo \"-DHAS_$1\"; }\n"
        "exec ${CC:-cc} -std=gnu11 -O1 -shared -fPIC -Werror=implicit-function-declaration " LINKING
        " $(has FLASH_TYPE flash_attn_type \"$1/llama.h\")"
        " $(has HYBRIDS llama_model_is_hybrid \"$1/llama.h\")"
        " $(has VERSION ggml_version \"$2/ggml.h\") -I \"$1\" -I \"$2\" \"$3\" -o \"$4\"";
    char *source = im_installation_path("llama/shim.c");
    const char *const argv[] = {"/bin/sh",           "-c",   script, "sh", build->headers,
                                build->ggml_headers, source, target, NULL};
    im_launch launch = {argv, .output = -1};
    pid_t pid = 0;
    bool ok = im_file_scratch(&launch.output, err) && im_process_start(&launch, &pid, err);
    int status = ok ? im_process_wait(pid) : 0;
    ok = ok && (status == 0 || explain_compiler(build, status, launch.output, err));
    if (launch.output >= 0) {
        close(launch.output);
    }
    free(source);
    return ok;
}

/* By rename, so that runs side by side never see half of it. */
static bool keep(const char *made, const char *path, im_error *err)
{
    char *folder = im_path_folder(path);
    im_file file = {0};
    bool ok =
        im_file_map(made, &file, err)
        && ((im_file_make_folders(folder, err) && im_file_write(path, file.bytes, err))
            || im_fail(err, "cannot write in %s; set XDG_CACHE_HOME to a writable folder", folder));
    im_file_unmap(&file);
    free(folder);
    return ok;
}

bool im_llama_build_compile(const im_llama_build *build, im_error *err)
{
    if (im_file_exists(build->shim)) {
        return true;
    }
    im_temporary scratch = {0};
    char *made = im_temporary_make(&scratch, err) ? im_path_join(scratch.path, "shim.so") : NULL;
    bool ok = made && run_compiler(build, made, err) && keep(made, build->shim, err);
    im_temporary_remove(&scratch);
    free(made);
    return ok;
}

void im_llama_build_free(im_llama_build *build)
{
    free(build->library);
    free(build->headers);
    free(build->ggml_headers);
    free(build->shim);
    *build = (im_llama_build){0};
}
