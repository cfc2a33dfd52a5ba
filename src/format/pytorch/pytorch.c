#include "format/pytorch/pytorch.h"

#include "base/file.h"

static bool open_file(im_model_file *file, im_error *err)
{
    const char *path = file->paths[0];
    im_file mapped = {0};
    bool ok = im_file_map(path, &mapped, err)
           && (mapped.bytes.size || im_fail(err, "%s is empty; copy or save it again", path));
    im_file_unmap(&mapped);
    return ok;
}

const im_format im_pytorch_format = {
    .name = "pytorch",
    .title = "PyTorch",
    .endings = (const char *const[]){".pt", ".pt2", ".pth", ".jit", ".torchscript", ".ckpt",
                                     ".safetensors", "pytorch_model.bin", NULL},
    .open = open_file,
};
