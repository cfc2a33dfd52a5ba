#include "format/python/python.h"

#include "base/file.h"
#include "base/str.h"

#include <string.h>

bool im_python_check_function(const char *reference, im_error *err)
{
    const char *colon = strrchr(reference, ':');
    if (!colon || colon == reference || !colon[1]) {
        return im_fail(err, "\"%s\" names no function; write MODULE:FUNCTION or FILE.py:FUNCTION",
                       reference);
    }
    char *place = im_str_copy_n(reference, (size_t)(colon - reference));
    bool ok = true;
    if (im_str_ends(place, ".py")) {
        ok = im_file_exists(place) || im_fail(err, "%s does not exist; check the path", place);
    } else if (strchr(place, '/') || *place == '.') {
        ok = im_fail(err, "\"%s\" is no module's name; a file's must end in .py", place);
    }
    free(place);
    return ok;
}

static bool open_factory(im_model_file *file, im_error *err)
{
    return im_python_check_function(file->paths[0] + strlen(file->format->prefix), err);
}

const im_format im_python_format = {
    .name = "python", .title = "python:MODULE:FACTORY", .prefix = "python:", .open = open_factory};
