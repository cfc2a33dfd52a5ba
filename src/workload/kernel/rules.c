#include "workload/kernel/rules.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"

#include <math.h>
#include <string.h>

static const char USUAL_PATH[] = "resources/submission_spec.json";
static const double MEGABYTE = 1 << 20;

/* Leaves the value as it is if the key is absent or null. */
static bool read_limit(const json_t *json, const char *key, double unit, double *value,
                       im_error *err)
{
    const json_t *limit = json_object_get(json_object_get(json, "evaluation"), key);
    if (!limit || json_is_null(limit)) {
        return true;
    }
    *value = fmin(json_number_value(limit) * unit, 1e18);
    return *value > 0
        || im_fail(err, "evaluation.%s must be a number above 0, without quotes", key);
}

static bool apply(const im_spec *spec, const json_t *json, im_limits *limits, bool *gpu_required,
                  im_error *err)
{
    const json_t *gpu = json_object_get(json_object_get(json, "requirements"), "gpu_required");
    double timeout_ns = limits->timeout_ns;
    double bytes = INFINITY;
    bool ok = (json_is_object(json) || im_fail(err, "it must hold a JSON object, in braces"))
           && read_limit(json, "timeout_seconds", 1e9, &timeout_ns, err)
           && read_limit(json, "memory_limit_mb", MEGABYTE, &bytes, err)
           && (!gpu || json_is_boolean(gpu) || json_is_null(gpu)
               || im_fail(err, "requirements.gpu_required must be true or false, without quotes"));
    *gpu_required = json_is_true(gpu);
    if (ok && !im_spec_given(spec, "timeout")) {
        limits->timeout_ns = timeout_ns;
    }
    if (ok && !im_spec_given(spec, "max_memory") && bytes < (double)limits->max_bytes) {
        limits->max_bytes = (uint64_t)bytes;
    }
    return ok;
}

bool im_rules_read(const im_spec *spec, im_limits *limits, bool *gpu_required, char **found,
                   im_error *err)
{
    const char *path = im_json_text(spec->values, "spec_path", NULL);
    path = path ? path : im_file_exists(USUAL_PATH) ? USUAL_PATH : NULL;
    *gpu_required = false;
    if (!path) {
        return true;
    }
    json_t *json = NULL;
    bool ok = im_jsonfile_load(path, &json, err)
           && (apply(spec, json, limits, gpu_required, err) || im_error_context(err, "%s", path));
    *found = realpath(path, NULL);
    json_decref(json);
    return ok;
}

bool im_rules_write(const char *path, const json_t *description, const im_result *result,
                    const im_limits *limits, im_error *err)
{
    json_t *problem = json_deep_copy(description);
    json_t *sizes = json_array();
    for (size_t i = 0; i < result->group_count; i++) {
        json_array_append(sizes, json_object_get(result->groups[i]->details, "size"));
    }
    json_object_set_new(problem, "sizes", sizes);
    json_t *json =
        json_pack("{so s{sb} s{sf sI}}", "problem", problem, "requirements", "gpu_required", false,
                  "evaluation", "timeout_seconds", limits->timeout_ns / 1e9, "memory_limit_mb",
                  (json_int_t)((double)limits->max_bytes / MEGABYTE));
    char *text = json_dumps(json, JSON_INDENT(2));
    bool ok = im_file_write(path, (im_bytes){(uint8_t *)text, strlen(text)}, err);
    free(text);
    json_decref(json);
    return ok;
}
