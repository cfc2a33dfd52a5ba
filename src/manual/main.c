#include "base/file.h"
#include "base/str.h"
#include "manual/manual.h"

#include <stdio.h>

static const struct {
    const char *name;
    void (*write)(im_buffer *out);
} formats[] = {
    {"roff", im_manual_roff}, {"markdown", im_manual_markdown}, {"bash", im_manual_bash},
    {"zsh", im_manual_zsh},   {"fish", im_manual_fish},
};

int main(int argc, char **argv)
{
    im_error err = {"usage: infermeter-manual roff|markdown|bash|zsh|fish FILE"};
    bool ok = false;
    for (size_t i = 0; argc == 3 && i < IM_COUNT(formats); i++) {
        if (im_str_equal(argv[1], formats[i].name)) {
            im_buffer text = {0};
            formats[i].write(&text);
            ok = im_file_write(argv[2], im_buffer_bytes(&text), &err);
            im_buffer_free(&text);
        }
    }
    if (!ok) {
        fprintf(stderr, "%s\n", err.message);
    }
    return !ok;
}
