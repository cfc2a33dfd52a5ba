#include "engine/checker/directive.h"

#include "base/str.h"

#include <string.h>

size_t im_directive_elements_per_item(const char *source)
{
    static const char name[] = "ELEMENTS_PER_WORK_ITEM";
    for (const char *line = source; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\n");
        if (!im_str_starts(line, "#define")) {
            continue;
        }
        const char *word = line + strlen("#define");
        word += strspn(word, " \t");
        if (im_str_starts(word, name)) {
            word += strlen(name);
            size_t count = strtoul(word + strspn(word, " \t("), NULL, 0);
            return IM_MAX(count, 1);
        }
    }
    return 1;
}
