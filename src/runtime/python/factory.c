#include "runtime/python/factory.h"

#include "format/python/python.h"
#include "runtime/python/host.h"

#include <strings.h>

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    const char *device = im_json_text(json_object_get(stage, "params"), "device", "cpu");
    return (strcasecmp(device, "cpu") == 0
            || im_fail(err, "--device cannot place %s; choose the device in the factory",
                       im_json_text(stage, "target", "")))
        && im_python_plan(stage, command, err);
}

const im_runtime im_python = {
    .name = "python",
    .formats = (const im_format *const[]){&im_python_format, NULL},
    .plan = plan,
    .survey = im_python_survey,
    IM_PYTHON_HOSTED,
};
