#include "cli/command.h"

#include "cli/doctor.h"
#include "cli/inspect.h"
#include "cli/saved.h"
#include "measure/diagnosis/diagnosis.h"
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
     (const im_example[]){
         {"model.onnx", "time one model"},
         {"fp32.onnx int8.onnx", "compare two: speed and outputs"},
         {"model.onnx --threads 1,2,4", "compare settings"},
         {"model.onnx --dim sequence=16-512x2", "sweep a dimension"},
         {"model.onnx --interval 32ms", "one call every 32 ms, as in a stream"},
         {"a.onnx b.onnx --export-json out.json", "keep every sample"},
         {0},
     },
     add_run_options, .plan = im_model_plan},
    {"inspect", "MODEL",
     "show a model's signature, its operators, and the inputs that it would get",
     (const im_example[]){
         {"inspect model.onnx", "see which inputs a run would use, and why"},
         {0},
     },
     im_inspect_add_options, .perform = im_inspect},
    {"pipeline", "[MANIFEST]", "time a chain of models: every stage alone, and all in sequence",
     (const im_example[]){
         {"pipeline pipeline.json", "each stage's share, and the time from end to end"},
         {"pipeline --compiled models", "its pipeline.json, or else every model in it"},
         {"pipeline p.json --threads 1,2,4 --export-manifest best.json", "search for placements"},
         {0},
     },
     im_pipeline_add_options, .plan = im_pipeline_plan},
    {"tokenizers", "[IMPL...]", "time tokenizers, and check their ids against each other",
     (const im_example[]){
         {"tokenizers", "Crayon, tiktoken and the native engine on the built-in texts"},
         {"tokenizers tiktoken:o200k_base native:o200k_base --text book.txt",
          "two on your own text"},
         {"tokenizers hf:gpt2 native:gpt2 crayon:cpu:lite python:mine:make", "every kind of IMPL"},
         {0},
     },
     im_tokenizer_add_options, .plan = im_tokenizer_plan, .settle = fail_if_all_skipped},
    {"kernel", "[SUBMISSION...]", "check, time and score kernels in C, OpenCL, CUDA or Python",
     (const im_example[]){
         {"kernel add.c", "vector add, against a naive and a tuned baseline"},
         {"kernel add.c add.cl --size 2^20,2^24", "two submissions at two sizes"},
         {"kernel fast.c --problem examples/softmax", "a problem of your own"},
         {"kernel --solution-path solution.py", "write result.json, and print the score last"},
         {0},
     },
     im_kernel_add_options, .plan = im_kernel_plan, .settle = fail_without_verdict},
    {"report", "RESULT...", "rebuild any report from saved results",
     (const im_example[]){
         {"report out.json", "print it again"},
         {"report a.json b.json --export-html page.html", "one page from several runs"},
         {"report out.json --limit p99=20ms", "judge it after the fact"},
         {0},
     },
     im_report_add_options, .perform = im_report_command},
    {"compare", "OLD NEW", "compare results that were taken at different times",
     (const im_example[]){
         {"compare old.json new.json", "what changed, and whether the machine did"},
         {"compare old.json new.json --fail-if-slower 10%", "as a gate"},
         {0},
     },
     im_compare_add_options, .perform = im_compare_command},
    {"doctor", "", "describe the machine, its noise, and which runtimes are usable",
     (const im_example[]){
         {"doctor", "check this machine"},
         {0},
     },
     im_doctor_add_options, .perform = im_doctor},
};

const im_exit_row im_exit_rows[] = {
    {IM_EXIT_OK, "fine"},
    {IM_EXIT_FAILED, "a case failed"},
    {IM_EXIT_USAGE, "wrong usage or unreadable input"},
    {IM_EXIT_GATE_FAILED, "a gate failed"},
    {IM_EXIT_GATE_UNDECIDED, "a gate could not decide"},
    {IM_EXIT_INTERRUPTED, "interrupted"},
    {0},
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
