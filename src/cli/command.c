#include "cli/command.h"

#include "cli/doctor.h"
#include "cli/inspect.h"
#include "cli/saved.h"
#include "diagnosis/diagnosis.h"
#include "report/flat/graded.h"
#include "report/report.h"
#include "workload/kernel/workload.h"
#include "workload/model/workload.h"
#include "workload/pipeline/workload.h"
#include "workload/tokenizer/workload.h"

static im_exit fail_if_all_skipped(const im_spec *spec, const im_result *result, im_exit usual)
{
    (void)spec;
    return usual == IM_EXIT_OK && !im_group_reference(result->groups[0]) ? IM_EXIT_FAILED : usual;
}

static void add_run_options(im_options *options)
{
    im_model_add_options(options);
    im_options_add(options, &im_diagnosis_options);
}

/* To a grading script, a wrong kernel is a verdict and not a failure. */
static im_exit fail_without_verdict(const im_spec *spec, const im_result *result, im_exit usual)
{
    if (!json_object_get(spec->values, "solution_path") || usual > IM_EXIT_FAILED) {
        return usual;
    }
    return im_graded_has_verdict(result) ? IM_EXIT_OK : IM_EXIT_FAILED;
}

static const im_command commands[] = {
    {"run", "MODEL...", "time and compare models",
     "model.onnx\ttime one model\n"
     "fp32.onnx int8.onnx\tcompare two: speed and outputs\n"
     "model.onnx --threads 1,2,4\tcompare settings\n"
     "model.onnx --dim sequence=16-512x2\tsweep a dimension\n"
     "model.onnx --interval 32ms\tone call every 32 ms, as in a stream\n"
     "a.onnx b.onnx --export-json out.json\tkeep every sample\n",
     add_run_options, .plan = im_model_plan},
    {"inspect", "MODEL",
     "show a model's signature, its operators, and the inputs that it would get",
     "inspect model.onnx\tsee which inputs a run would use, and why\n", im_inspect_add_options,
     .perform = im_inspect},
    {"pipeline", "[MANIFEST]", "time a chain of models: every stage alone, and all in sequence",
     "pipeline pipeline.json\teach stage's share, and the time from end to end\n"
     "pipeline --compiled models\tits pipeline.json, or else every model in it\n"
     "pipeline p.json --threads 1,2,4 --export-manifest best.json\tsearch for placements\n",
     im_pipeline_add_options, .plan = im_pipeline_plan},
    {"tokenizers", "[IMPL...]", "time tokenizers, and check their ids against each other",
     "tokenizers\tCrayon, tiktoken and the native engine on the built-in texts\n"
     "tokenizers tiktoken:o200k_base native:o200k_base --text book.txt\ttwo on your own text\n"
     "tokenizers hf:gpt2 native:gpt2 crayon:cpu:lite python:mine:make\tevery kind of IMPL\n",
     im_tokenizer_add_options, .plan = im_tokenizer_plan, .settle = fail_if_all_skipped},
    {"kernel", "[SUBMISSION...]", "check, time and score kernels in C, OpenCL, CUDA or Python",
     "kernel add.c\tvector add, against a naive and a tuned baseline\n"
     "kernel add.c add.cl --size 2^20,2^24\ttwo submissions at two sizes\n"
     "kernel fast.c --problem examples/softmax\ta problem of your own\n"
     "kernel --solution-path solution.py\twrite result.json, and print the score last\n",
     im_kernel_add_options, .plan = im_kernel_plan, .settle = fail_without_verdict},
    {"report", "RESULT...", "rebuild any report from saved results",
     "report out.json\tprint it again\n"
     "report a.json b.json --export-html page.html\tone page from several runs\n"
     "report out.json --limit p99=20ms\tjudge it after the fact\n",
     im_report_add_options, .perform = im_report_command},
    {"compare", "OLD NEW", "compare results that were taken at different times",
     "compare old.json new.json\twhat changed, and whether the machine did\n"
     "compare old.json new.json --fail-if-slower 10%\tas a gate\n",
     im_compare_add_options, .perform = im_compare_command},
    {"doctor", "", "describe the machine, its noise, and which runtimes are usable",
     "doctor\tcheck this machine\n", im_doctor_add_options, .perform = im_doctor},
};

const im_command *im_command_at(size_t index)
{
    return index < IM_COUNT(commands) ? &commands[index] : NULL;
}

im_options im_command_options(const im_command *command)
{
    im_options options = {0};
    if (command->add_options) {
        command->add_options(&options);
    }
    if (command->plan) {
        im_options_add(&options, &im_method_options);
        im_options_add(&options, &im_limit_options);
        im_options_add(&options, &im_gate_options);
        im_reports_add_options(command->name, &options);
    }
    return options;
}
