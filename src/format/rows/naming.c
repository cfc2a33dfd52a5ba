#include "format/rows/naming.h"

#include "base/str.h"

#include <string.h>

enum {
    QUOTED_BYTES = 40
};

char *im_row_name(size_t row, const char *text)
{
    size_t size = IM_MIN(strcspn(text, "\n"), QUOTED_BYTES);
    while ((text[size] & 0xC0) == 0x80) {
        size--;
    }
    return im_str_format("row %zu \"%.*s%s\"", row + 1, (int)size, text, text[size] ? "..." : "");
}
