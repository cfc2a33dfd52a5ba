#include "format/onnxruntime/onnxruntime.h"

#include "base/file.h"

#include <string.h>

/* It is a FlatBuffer, whose identifier follows the offset of its root. */
static bool open_file(im_model_file *file, im_error *err)
{
    const char *path = file->paths[0];
    im_file mapped = {0};
    bool ok = im_file_map(path, &mapped, err)
           && ((mapped.bytes.size >= 8 && memcmp(mapped.bytes.data + 4, "ORTM", 4) == 0)
               || im_fail(err, "%s is not in ORT format; convert the model again, or rename it",
                          path));
    im_file_unmap(&mapped);
    return ok;
}

const im_format im_onnxruntime_format = {
    .name = "onnxruntime",
    .title = "ORT",
    .endings = (const char *const[]){IM_ORT_ENDING, NULL},
    .open = open_file,
};
