#include "runtime/executorch/executorch.h"

#include "format/executorch/executorch.h"
#include "runtime/python/host.h"

/* Its Python interface tells neither the fixed arguments nor what is delegated. */
static bool locate(json_t *stage, im_error *err)
{
    const char *target = im_json_text(stage, "target", "");
    return !*target || im_executorch_describe(target, im_json_child_object(stage, "program"), err);
}

const im_runtime im_executorch = {
    .name = "executorch",
    .formats = (const im_format *const[]){&im_executorch_format, NULL},
    .plan = im_python_plan,
    .survey = im_python_survey,
    .locate = locate,
    IM_PYTHON_HOSTED,
};
