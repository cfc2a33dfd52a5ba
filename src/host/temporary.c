#include "host/temporary.h"

#include "base/file.h"
#include "host/pages.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* It has a process group of its own, so that a signal to ours passes it by, and it gives the
 * processes that die with us a second to stop writing. */
static void start_sweeper(im_temporary *folder)
{
    static const char script[] = "exec >/dev/null 2>&1; read line; sleep 1; rm -rf -- \"$1\"";
    const char *const argv[] = {"sh", "-c", script, "sh", folder->path, NULL};
    const char *const environment[] = {"PATH=/usr/bin:/bin", NULL};
    int ends[2];
    if (pipe(ends) != 0) {
        return;
    }
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    folder->pipe = ends[1];
    if (posix_spawn(&folder->sweeper, "/bin/sh", &actions, &attributes, (char *const *)argv,
                    (char *const *)environment)) {
        folder->sweeper = 0;
        close(ends[1]);
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
}

bool im_temporary_make(im_temporary *folder, im_error *err)
{
    char *path = im_path_join(im_path_temporary(), "infermeter-XXXXXX");
    *folder = (im_temporary){.path = mkdtemp(path) ? realpath(path, NULL) : NULL};
    if (folder->path) {
        start_sweeper(folder);
    } else {
        im_error_write(err, "cannot make a folder in %s: %s; set TMPDIR to a writable folder",
                       im_path_temporary(), strerror(errno));
    }
    free(path);
    return folder->path != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void im_temporary_remove(im_temporary *folder)
{
    if (folder->path) {
        nftw(folder->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    }
    if (folder->sweeper) {
        im_process_end(folder->sweeper);
        close(folder->pipe);
    }
    free(folder->path);
    *folder = (im_temporary){0};
}

void im_temporary_clear_after(pid_t ended)
{
    const char *folder = im_pages_folder();
    if (folder) {
        char path[96];
        snprintf(path, sizeof path, "%s/__KMP_REGISTERED_LIB_%ld_%ld", folder, (long)ended,
                 (long)getuid());
        unlink(path);
    }
}
