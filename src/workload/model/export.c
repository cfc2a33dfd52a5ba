#include "workload/model/export.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/jsonfile.h"
#include "base/sha256.h"
#include "base/str.h"
#include "format/registry.h"
#include "host/clock.h"
#include "runtime/choice.h"
#include "spec/sweep.h"

#include <stdio.h>

/* A large model takes many times as long to export as to load. */
static const double PATIENCE_NS = 3600e9;

/* By the model's content, by our version, which decides what is exported, and by whose code. */
static bool find_place(const im_model *model, const json_t *params, char **path, im_error *err)
{
    const im_format *format = model->file.format->exported_as;
    char *exports = im_env_cache_path("exports");
    im_sha256 hash = {0};
    uint64_t bytes = 0;
    bool ok = im_sha256_files((const char *const *)model->file.paths, model->file.path_count, &hash,
                              &bytes, err);
    *path = im_str_format("%s/%.32s-" IM_VERSION "%s/model%s", exports, hash.hex,
                          im_json_flag(params, "trust_remote_code") ? "-own-code" : "",
                          format->endings[0]);
    free(exports);
    return ok;
}

static void tell(const im_model *model, int step, const char *doing, int64_t began_ns)
{
    im_buffer line = {0};
    im_str_add_printable(&line, model->typed);
    im_buffer_printf(&line,
                     ": export to %s, %d of 3 (%.0f s): ", model->file.format->exported_as->title,
                     step, (double)(im_clock_ns() - began_ns) / 1e9);
    im_str_add_printable(&line, doing);
    fprintf(stderr, "%s\n", line.data);
    im_buffer_free(&line);
}

static bool write_export(const im_model *model, const json_t *params, const char *path,
                         const im_limits *limits, im_error *err)
{
    im_limits patient = *limits;
    patient.timeout_ns = IM_MAX(limits->timeout_ns, PATIENCE_NS);
    im_job job = {0};
    im_throwaway exporter = {&job, .limits = &patient};
    json_t *request = json_pack("{so}", "export", im_json_from_text(path));
    int64_t began_ns = im_clock_ns();
    tell(model, 1, "loading", began_ns);
    bool ok = im_model_add_stage(model, "model", params, request, &job, err)
           && im_throwaway_load(&exporter, err);
    if (ok) {
        tell(model, 2, "tracing", began_ns);
    }
    ok = ok && im_worker_control(exporter.worker, 0, request, NULL, err);
    tell(model, 3, ok ? path : "failed", began_ns);
    im_throwaway_end(&exporter);
    im_job_free(&job);
    json_decref(request);
    return ok
        || im_error_context(err, "exporting it to %s", model->file.format->exported_as->title);
}

static bool take_export(im_model *model, const char *path, im_error *err)
{
    const im_format *format = model->file.format->exported_as;
    im_model_file_close(&model->file);
    free(model->target);
    model->target = im_str_copy(path);
    model->runtime = im_runtime_for(format);
    bool ok = im_model_file_open(format, path, &model->file, err)
           || im_fail(err, "%s; delete it, and it will be exported again", err->message);
    model->signature = model->file.declares ? &model->file.signature : NULL;
    return ok;
}

static bool read_warnings(im_model *model, const char *export, im_error *err)
{
    char *path = im_str_format("%.*swarnings.json", (int)(im_path_name(export) - export), export);
    bool ok = im_jsonfile_load(path, &model->warnings, err);
    free(path);
    return ok;
}

bool im_model_export(im_model *model, const char *runtime, const json_t *values,
                     const im_limits *limits, im_error *err)
{
    const im_runtime *chosen = im_runtime_chosen(runtime, &(im_error){0});
    const im_format *format = model->file.format;
    if (!chosen || im_runtime_runs(chosen, format)
        || !im_runtime_runs(chosen, format->exported_as)) {
        return true;
    }
    im_options options = {0};
    im_runtime_add_own_options(&options, model->runtime);
    json_t *points = im_sweep_points(&options, values, IM_OPTION_COMPARES, err);
    const json_t *params = json_object_get(json_array_get(points, 0), "params");
    char *path = NULL;
    bool ok = points && find_place(model, params, &path, err)
           && (im_file_exists(path) || write_export(model, params, path, limits, err))
           && take_export(model, path, err) && read_warnings(model, path, err);
    free(path);
    json_decref(points);
    return ok;
}
