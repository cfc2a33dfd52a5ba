/* Feeds files to a fuzz target, for builds without libFuzzer. */
#include "fuzz.h"

#include "base/file.h"
#include "base/memory.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("no corpus files were given\n", stderr);
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        im_file file = {0};
        im_error err = {0};
        if (!im_file_map(argv[i], &file, &err)) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
        /* A heap copy, so that the sanitizer sees a read past the end. */
        uint8_t *copy = im_memdup(file.bytes.data, file.bytes.size);
        LLVMFuzzerTestOneInput(copy, file.bytes.size);
        free(copy);
        im_file_unmap(&file);
    }
    return 0;
}
