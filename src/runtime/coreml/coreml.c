#include "runtime/coreml/coreml.h"

#include "format/coreml/coreml.h"
#include "runtime/coreml/units.h"
#include "runtime/python/host.h"

#include <strings.h>

static const im_compute_units *units_of(const char *device, im_error *err)
{
    const im_compute_units *units =
        im_compute_units_named(strcasecmp(device, "cpu") == 0 ? "CPU_ONLY" : device);
    if (!units) {
        im_error_write(err, "Core ML has no placement \"%s\"; use " IM_COMPUTE_UNITS, device);
    }
    return units;
}

static bool check_device(const char *device, im_error *err)
{
    return units_of(device, err);
}

static bool start(const json_t *stage, void **session, im_error *err)
{
    const char *device = im_json_text(json_object_get(stage, "params"), "device", "ALL");
    const im_compute_units *units = units_of(device, err);
    json_t *description = NULL;
    bool ok = units && im_coreml_describe(im_json_text(stage, "target", ""), &description, err);
    json_t *fuller = json_deep_copy(stage);
    json_object_set_new(fuller, "description", description);
    im_json_set_text(fuller, "units", units ? units->name : NULL);
    ok = ok && im_python_start(fuller, session, err);
    json_decref(fuller);
    return ok;
}

const im_runtime im_coreml = {
    .name = "coreml",
    .host_options = &im_python_options,
    .formats = (const im_format *const[]){&im_coreml_format, NULL},
    .usual_device = "ALL",
    .sets_own_threads = true,
    .converts_numbers = true,
    .check_device = check_device,
    .plan = im_python_plan,
    .start = start,
    .survey = im_python_survey,
    .load = im_python_load,
    .describe = im_python_describe,
    .bind = im_python_bind,
    .run = im_python_run,
    .run_empty = im_python_run_empty,
    .outputs = im_python_outputs,
};
