/* PyTorch's files. The work is done by python/infermeter_host/adapters/pytorch. */
#include "runtime/python/host.h"

#include "base/file.h"
#include "base/str.h"

static bool accepts(const char *target)
{
    static const char *const extensions[] = {
        ".pt",         ".pt2", ".pth", ".jit", ".torchscript", ".ckpt", "pytorch_model.bin",
        ".safetensors"};
    bool found = false;
    for (size_t i = 0; i < IM_COUNT(extensions); i++) {
        found = found || im_str_ends(target, extensions[i]);
    }
    return found;
}

static bool check_files(const char *target, const char *loader, im_error *err)
{
    im_file file = {0};
    bool ok =
        im_file_map(target, &file, err)
        && (file.bytes.size || im_fail(err, "%s is empty; copy or save it again", target))
        && (!loader || im_python_check_function(loader, err) || im_error_context(err, "--loader"));
    im_file_unmap(&file);
    return ok;
}

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    const char *loader = im_json_text(json_object_get(stage, "params"), "loader", NULL);
    return (im_json_flag(stage, "survey")
            || check_files(im_json_text(stage, "target", ""), loader, err))
        && im_python_plan(stage, command, err);
}

/* A program has a signature, and a checkpoint may have the sizes that a feed needs. */
static bool worth_probing(const json_t *stage)
{
    return im_str_ends(im_json_text(stage, "target", ""), ".pt2")
        || json_object_get(json_object_get(stage, "params"), "loader");
}

static const im_option_set options = {
    "PyTorch",
    (const im_option[]){
        {"loader", "MODULE:FUNCTION", IM_OPTION_TEXT, IM_OPTION_PARAM,
         .help = "your function that makes a model of a checkpoint; MODULE may be FILE.py"},
        {"trust-pickle", NULL, IM_OPTION_FLAG, IM_OPTION_PARAM,
         .help = "let torch.load unpickle any object, which can run any code"},
        {0},
    },
};

const im_runtime im_pytorch = {
    .name = "pytorch",
    .options = &options,
    .flush_setting = "flush_denormal",
    .accepts = accepts,
    .plan = plan,
    .worth_probing = worth_probing,
    .survey = im_python_survey,
    IM_PYTHON_HOSTED,
};
