/* python:MODULE:FACTORY, for any runtime that has no table of its own. */
#include "runtime/python/host.h"

#include "base/str.h"

#include <string.h>
#include <strings.h>

#define PREFIX "python:"

static bool accepts(const char *target)
{
    return im_str_starts(target, PREFIX);
}

static bool plan(const json_t *stage, json_t *command, im_error *err)
{
    const char *target = im_json_text(stage, "target", "");
    const char *device = im_json_text(json_object_get(stage, "params"), "device", "cpu");
    if (strcasecmp(device, "cpu") != 0) {
        return im_fail(err, "--device cannot place %s; choose the device in the factory", target);
    }
    return (!accepts(target) || im_python_check_function(target + strlen(PREFIX), err))
        && im_python_plan(stage, command, err);
}

static bool worth_probing(const json_t *stage)
{
    (void)stage;
    return false;
}

const im_runtime im_python = {
    .name = "python",
    .accepts = accepts,
    .plan = plan,
    .worth_probing = worth_probing,
    .survey = im_python_survey,
    IM_PYTHON_HOSTED,
};
