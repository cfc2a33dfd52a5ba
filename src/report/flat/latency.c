#include "report/flat/latency.h"

#include "base/file.h"
#include "base/str.h"
#include "result/write.h"

#include <string.h>

/* The report gets published, so it never shows the folders above the working one. */
static json_t *relative_path(const char *path)
{
    if (!path || *path != '/') {
        return im_json_from_text(path);
    }
    char *here = realpath(".", NULL);
    char *folder = im_path_folder(path);
    char *real_folder = realpath(folder, NULL);
    char *whole = im_path_join(real_folder ? real_folder : folder, im_path_name(path));
    size_t length = here ? strlen(here) : 0;
    bool inside = length > 1 && im_str_starts(whole, here) && whole[length] == '/';
    json_t *json = im_json_from_text(inside ? whole + length + 1 : im_path_name(path));
    free(here);
    free(folder);
    free(real_folder);
    free(whole);
    return json;
}

static void copy(json_t *report, const char *key, const json_t *from, const char *from_key)
{
    json_t *value = json_object_get(from, from_key);
    json_object_set(report, key, value ? value : json_null());
}

static void add_setting(json_t *report, const im_result *result, const im_case *record)
{
    const json_t *artifact = json_object_get(record->details, "artifact");
    json_object_set_new(report, "artifact", relative_path(im_json_text(artifact, "path", NULL)));
    copy(report, "artifact_bytes", artifact, "bytes");
    copy(report, "artifact_sha256", artifact, "sha256");
    copy(report, "cpu", result->system, "cpu");
    copy(report, "platform", result->system, "platform");
    copy(report, "python", json_object_get(record->details, "runtime"), "python");
    copy(report, "threads", record->params, "threads");
    copy(report, "batch_size", record->params, "batch_size");
    im_json_set_int(report, "warmup_iterations", (int64_t)record->repeats[0].warmup_calls);
    im_json_set_int(report, "measured_iterations",
                    (int64_t)(record->summary.sample_count * record->calls_per_sample));
}

static void add_figures(json_t *report, const im_case *record)
{
    copy(report, "frames", json_object_get(record->details, "speech"), "frames");
    im_json_set_number(report, "load_ms", record->summary.load_ns / 1e6);
    im_json_set_number(report, "cold_first_inference_ms", record->summary.first_call_ns / 1e6);
    json_object_set_new(report, "warm_latency_ms", im_latency_to_json(&record->summary));
    copy(report, "examples_per_second", record->details, "examples_per_second");
    im_json_set_number(report, "peak_rss_mb", record->peak_bytes / (1 << 20));
}

json_t *im_flat_latency(const im_result *result, const im_case *record)
{
    const json_t *runtime = json_object_get(record->details, "runtime");
    const json_t *speech = json_object_get(record->details, "speech");
    const char *name = im_json_text(runtime, "name", "");
    bool onnx = im_str_equal(name, "onnxruntime");
    json_t *report = json_object();

    add_setting(report, result, record);
    json_object_set_new(report, "runtime",
                        onnx ? json_string(name)
                             : json_sprintf("%s-%s", name, im_json_text(runtime, "version", "")));
    add_figures(report, record);
    if (im_json_flag(record->params, "include_frontend")) {
        im_json_set_text(report, "scope", "end_to_end_waveform_to_probability");
        copy(report, "audio_seconds", speech, "audio_seconds");
    } else if (onnx) {
        im_json_set_text(report, "scope", speech ? "neural_model_only_log_mel_input" : NULL);
    }
    if (!onnx) {
        copy(report, "parameters", record->details, "parameters");
    }
    return report;
}
