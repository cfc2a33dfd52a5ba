#include "host/git.h"

#include "base/file.h"
#include "host/process.h"

#include <string.h>
#include <unistd.h>

json_t *im_git_commit(const char *folder)
{
    const char *const argv[] = {"git", "-C", folder, "rev-parse", "--verify", "-q", "HEAD", NULL};
    im_launch launch = {.argv = argv, .output = -1};
    im_error ignored;
    pid_t pid = 0;
    char said[80] = "";
    bool ok = im_file_scratch(&launch.output, &ignored) && im_process_start(&launch, &pid, &ignored)
           && im_process_wait(pid) == 0 && pread(launch.output, said, sizeof said - 1, 0) > 0;
    if (launch.output >= 0) {
        close(launch.output);
    }
    size_t length = strspn(said, "0123456789abcdef");
    return ok && length >= 40 ? json_stringn(said, length) : json_null();
}
