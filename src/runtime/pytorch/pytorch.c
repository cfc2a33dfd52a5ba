#include "runtime/pytorch/pytorch.h"

#include "base/file.h"
#include "base/str.h"
#include "format/python/python.h"
#include "format/pytorch/pytorch.h"
#include "format/safetensors/safetensors.h"
#include "runtime/python/host.h"

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    const char *loader = im_json_text(json_object_get(stage, "params"), "loader", NULL);
    return (!loader || im_python_check_function(loader, err) || im_error_context(err, "--loader"))
        && im_python_plan(stage, command, err);
}

/* A program and a folder have a signature, and a checkpoint may have the sizes that a feed needs.
 */
static bool knows_inputs(const char *target, const json_t *params)
{
    return im_str_ends(target, ".pt2") || im_file_is_folder(target)
        || json_object_get(params, "loader");
}

static bool owns_setting(const char *key)
{
    return im_str_equal(key, "flush_denormal") || im_str_equal(key, "inter_op_num_threads");
}

static char *spell(const char *key, const char *value)
{
    return im_str_equal(key, "threads") ? im_str_format("torch.set_num_threads(%s)", value)
                                        : im_str_format("torch.set_%s(True)", key);
}

static const im_option_set options = {
    "PyTorch",
    (const im_option[]){
        {"loader", "MODULE:FUNCTION", IM_OPTION_TEXT, IM_OPTION_PARAM,
         .help = "your function that makes a model of a checkpoint; MODULE may be FILE.py"},
        {"trust-pickle", NULL, IM_OPTION_FLAG, IM_OPTION_PARAM,
         .help = "let torch.load unpickle any object, which can run any code"},
        {"trust-remote-code", NULL, IM_OPTION_FLAG, IM_OPTION_PARAM,
         .help = "let transformers run the Python files that come with a model"},
        {0},
    },
};

const im_runtime im_pytorch = {
    .name = "pytorch",
    .alias = "torch",
    .options = &options,
    .formats = (const im_format *const[]){&im_pytorch_format, &im_safetensors_format, NULL},
    .flush_setting = "flush_denormal",
    .owns_setting = owns_setting,
    .plan = plan,
    .knows_inputs = knows_inputs,
    .spell = spell,
    .survey = im_python_survey,
    .examples = im_python_examples,
    .decoder = &im_python_decoder,
    IM_PYTHON_HOSTED,
};

static bool compiler_owns_setting(const char *key)
{
    return owns_setting(key) || im_str_starts(key, "compile.");
}

const im_runtime im_torch_compile = {
    .name = "torch-compile",
    .options = &options,
    .formats = (const im_format *const[]){&im_pytorch_format, &im_safetensors_format, NULL},
    .compiles = true,
    .flush_setting = "flush_denormal",
    .owns_setting = compiler_owns_setting,
    .plan = plan,
    .knows_inputs = knows_inputs,
    .spell = spell,
    .examples = im_python_examples,
    IM_PYTHON_HOSTED,
};
