#include "runtime/registry.h"

#include "base/str.h"
#include "runtime/coreml/coreml.h"
#include "runtime/executorch/executorch.h"
#include "runtime/kernel/kernel.h"
#include "runtime/litert/litert.h"
#include "runtime/llamacpp/runtime.h"
#include "runtime/logmel/logmel.h"
#include "runtime/onnxruntime/onnxruntime.h"
#include "runtime/openvino/openvino.h"
#include "runtime/python/factory.h"
#include "runtime/pytorch/pytorch.h"
#include "runtime/tokenizer/tokenizer.h"

static const im_runtime *const runtimes[] = {
    &im_kernel,
    &im_python_kernel,
    &im_python_solution,
    &im_logmel_runtime,
    &im_tokenizer_runtime,
    &im_python_tokenizer,
    &im_python_packages,
    &im_python,
    &im_pytorch,
    &im_torch_compile,
    &im_coreml,
    &im_llama,
    &im_executorch,
    &im_litert,
    &im_onnxruntime,
    &im_openvino,
};

const im_option_set im_runtime_options = {
    "Runtime",
    (const im_option[]){
        {"runtime", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST,
         .help = "what runs the model: onnxruntime, openvino, litert, llama.cpp, executorch, torch "
                 "or torch-compile (default: by its format)"},
        {"threads", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_COMPARES,
         "threads that one call may use", .fallback = "1", .least = 1, .most = 4096},
        {"device", "LIST", IM_OPTION_TEXT, IM_OPTION_LIST | IM_OPTION_COMPARES,
         "where the model runs", .fallback = "cpu"},
        {"set", "KEY=VALUE", IM_OPTION_TEXT, IM_OPTION_REPEATS | IM_OPTION_COMPARES,
         "a setting of the runtime's own; give a key twice to compare two values",
         .separator = '='},
        {0},
    },
};

const im_runtime *im_runtime_at(size_t index)
{
    return index < IM_COUNT(runtimes) ? runtimes[index] : NULL;
}

const im_runtime *im_runtime_named(const char *name)
{
    for (size_t i = 0; i < IM_COUNT(runtimes); i++) {
        if (im_str_equal(runtimes[i]->name, name)) {
            return runtimes[i];
        }
    }
    return NULL;
}

bool im_runtime_runs(const im_runtime *runtime, const im_format *format)
{
    bool runs = false;
    for (const im_format *const *each = runtime->formats; each && *each; each++) {
        runs |= *each == format;
    }
    return runs;
}

const im_runtime *im_runtime_for(const im_format *format)
{
    for (size_t i = 0; i < IM_COUNT(runtimes); i++) {
        if (im_runtime_runs(runtimes[i], format)) {
            return runtimes[i];
        }
    }
    return NULL;
}

void im_runtimes_opt_out(void)
{
    for (size_t i = 0; i < IM_COUNT(runtimes); i++) {
        if (runtimes[i]->opt_out) {
            setenv(runtimes[i]->opt_out, "1", 1);
        }
    }
}

void im_runtime_add_own_options(im_options *options, const im_runtime *runtime)
{
    for (size_t i = IM_COUNT(runtimes); i-- > 0;) {
        if (runtime ? runtimes[i] == runtime : runtimes[i]->formats != NULL) {
            im_options_add(options, runtimes[i]->host_options);
            im_options_add(options, runtimes[i]->options);
        }
    }
}

void im_runtime_add_options(im_options *options)
{
    im_options_add(options, &im_runtime_options);
    im_runtime_add_own_options(options, NULL);
}
