#include "cli/command.h"

#include "cli/doctor.h"
#include "cli/inspect.h"
#include "cli/saved.h"
#include "cli/suite.h"
#include "cli/trend.h"
#include "report/report.h"
#include "suite/site.h"
#include "workload/registry.h"
#include "workload/run.h"

/* Those that are not a workload's. */
static const struct other {
    im_command command;
    im_exit (*perform)(const im_spec *spec, im_error *err);
} others[] = {
    {{"suite", "FILE", "do many named runs, here or on other machines, for one report",
      (const im_example[]){
          {"suite suite.json", "do them all, or those that an earlier attempt left"},
          {"suite suite.json --on ssh://pi,ssh://server", "set two machines side by side"},
          {"suite suite.json --on slurm:gpu", "as a job array"},
          {0},
      },
      im_suite_add_options},
     im_suite_command},
    {{"inspect", "MODEL",
      "show a model's signature, its operators, and the inputs that it would get",
      (const im_example[]){
          {"inspect model.onnx", "see which inputs a run would use, and why"},
          {0},
      },
      im_inspect_add_options},
     im_inspect},
    {{"report", "RESULT...", "rebuild any report from saved results",
      (const im_example[]){
          {"report out.json", "print it again"},
          {"report a.json b.json --export-html page.html", "one page from several runs"},
          {"report out.json --limit p99=20ms", "judge it after the fact"},
          {0},
      },
      im_report_add_options},
     im_report_command},
    {{"compare", "OLD NEW", "compare results that were taken at different times",
      (const im_example[]){
          {"compare old.json new.json", "what changed, and whether the machine did"},
          {"compare old.json new.json --fail-if-slower 10%", "as a gate"},
          {0},
      },
      im_compare_add_options},
     im_compare_command},
    {{"trend", "RESULT...|DIR", "chart saved results over time, and find their steps",
      (const im_example[]){
          {"trend history --export-html trend.html", "every figure on every machine"},
          {"trend history --fail-if-slower 5%", "as a gate on the latest run"},
          {0},
      },
      im_trend_add_options},
     im_trend_command},
    {{"doctor", "", "describe the machine, its noise, and which runtimes are usable",
      (const im_example[]){
          {"doctor", "check this machine"},
          {0},
      },
      im_doctor_add_options},
     im_doctor},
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
    size_t workloads = 0;
    while (im_workload_at(workloads)) {
        workloads++;
    }
    return index < workloads                    ? &im_workload_at(index)->command
         : index - workloads < IM_COUNT(others) ? &others[index - workloads].command
                                                : NULL;
}

const im_workload *im_command_workload(const im_command *command)
{
    size_t i = 0;
    while (im_workload_at(i) && &im_workload_at(i)->command != command) {
        i++;
    }
    return im_workload_at(i);
}

im_exit im_command_perform(const im_command *command, const im_spec *spec, im_error *err)
{
    return ((const struct other *)command)->perform(spec, err);
}

im_options im_command_options(const im_command *command)
{
    im_options options = {0};
    if (im_command_workload(command)) {
        options = im_run_options(im_command_workload(command));
        im_options_add(&options, &im_site_options);
        im_reports_add_options(command->name, &options);
    } else {
        command->add_options(&options);
    }
    return options;
}
