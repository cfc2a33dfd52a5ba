#include "format/openvino/openvino.h"

#include "base/file.h"
#include "base/str.h"

#include <string.h>

static bool recognises(im_bytes bytes)
{
    static const char ROOT[] = "<net ";
    return bytes.size && bytes.data[0] == '<'
        && memmem(bytes.data, IM_MIN(bytes.size, 512), ROOT, strlen(ROOT));
}

static bool open_file(im_model_file *file, im_error *err)
{
    const char *path = file->paths[0];
    if (!im_str_ends(path, ".xml")) {
        return im_fail(err, "%s is OpenVINO IR, which must be named NAME.xml; rename it", path);
    }
    char *weights = im_str_format("%.*s.bin", (int)(strlen(path) - strlen(".xml")), path);
    *IM_PUSH(file->paths, file->path_count) = weights;
    return im_file_exists(weights)
        || im_fail(err, "%s: its weights, %s, are missing; copy them beside it", path,
                   im_path_name(weights));
}

const im_format im_openvino_format = {
    .name = "openvino",
    .title = "OpenVINO IR",
    .endings = (const char *const[]){".xml", NULL},
    .weights_ending = ".bin",
    .recognises = recognises,
    .open = open_file,
};
