/* hub_fetch hf://...            prints the file's path in the cache
 * hub_fetch URL SHA256 FILE     downloads a plain URL */
#include "base/memory.h"
#include "format/hub/download.h"
#include "format/hub/hub.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    im_error err = {"wrong usage"};
    char *path = NULL;
    bool ok = argc == 4 ? im_download(argv[1], argv[2], argv[3], &err)
                        : argc == 2 && im_hub_fetch(argv[1], &path, &err);
    fputs(ok ? (path ? path : "") : err.message, ok ? stdout : stderr);
    free(path);
    return ok ? 0 : 2;
}
