#include "measure/diagnosis/diagnosis.h"

#include "measure/diagnosis/explain.h"
#include "measure/diagnosis/profile.h"

const im_option_set im_diagnosis_options = {
    "Diagnosis",
    (const im_option[]){
        {"profile", NULL, IM_OPTION_FLAG,
         .help = "time each operator and node of an ONNX model, in a pass of its own"},
        {"explain", NULL, IM_OPTION_FLAG,
         .help = "try the usual causes of slowness, and print the settings that help"},
        {0},
    },
};

void im_diagnosis_arrange(const im_spec *spec, im_plan *plan)
{
    if (im_json_flag(spec->values, "profile")) {
        *IM_PUSH(plan->examinations, plan->examination_count) = im_profile_cases;
    }
    if (im_json_flag(spec->values, "explain")) {
        *IM_PUSH(plan->examinations, plan->examination_count) = im_explain_cases;
    }
}
