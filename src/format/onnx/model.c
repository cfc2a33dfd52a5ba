#include "format/onnx/model.h"

#include "base/file.h"
#include "base/str.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SAMPLED_RUNS = 256,
    RUN_LENGTH = 64,
};

struct im_onnx_model {
    im_file file;
    im_onnx_graph graph;
    im_signature signature;
    char **files;
    size_t file_count;
};

static bool read_ports(im_onnx_value *const *values, size_t count, im_port **ports, size_t *filled,
                       im_error *err)
{
    for (size_t i = 0; i < count; i++) {
        im_port *port = IM_PUSH(*ports, *filled);
        if (!im_onnx_declared(values[i], true, port)) {
            return im_fail(err, "\"%s\" has over %d dimensions, the limit", port->name,
                           IM_MAX_RANK);
        }
    }
    return true;
}

static bool stays_inside(const char *location)
{
    return *location && *location != '/' && !im_str_equal(location, "..")
        && !im_str_starts(location, "../") && !im_str_ends(location, "/..")
        && !strstr(location, "/../");
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool list_locations(const im_onnx_graph *graph, char ***list, size_t *count, im_error *err)
{
    const char *location = NULL;
    const json_t *end = NULL;
    json_object_foreach (graph->externals, location, end) {
        if (!stays_inside(location)) {
            return im_fail(err,
                           "its external data \"%s\" is not inside the model's folder; "
                           "save the model with the data beside it",
                           location);
        }
        *IM_PUSH(*list, *count) = im_str_copy(location);
    }
    return true;
}

static bool check_data(const char *path, int64_t needed, im_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return im_fail(err, "its weights are in %s, which is missing; keep the two together", path);
    }
    return status.st_size >= needed
        || im_fail(err, "its weights in %s are cut short, %lld bytes of %lld; copy that file again",
                   path, (long long)status.st_size, (long long)needed);
}

static bool find_files(im_onnx_model *model, const char *path, im_error *err)
{
    char *folder = im_path_folder(path);
    *IM_PUSH(model->files, model->file_count) = im_str_copy(path);
    bool ok = list_locations(&model->graph, &model->files, &model->file_count, err);
    qsort(model->files + 1, model->file_count - 1, sizeof *model->files, compare_texts);
    for (size_t i = 1; ok && i < model->file_count; i++) {
        char *location = model->files[i];
        model->files[i] = im_path_join(folder, location);
        ok = check_data(model->files[i], im_json_int(model->graph.externals, location, 0), err);
        free(location);
    }
    free(folder);
    return ok;
}

static bool read_model(im_onnx_model *model, const char *path, im_error *err)
{
    const im_onnx_graph *graph = &model->graph;
    im_signature *signature = &model->signature;
    return im_onnx_graph_read(model->file.bytes, true, &model->graph, err)
        && read_ports(graph->inputs, graph->input_count, &signature->inputs,
                      &signature->input_count, err)
        && read_ports(graph->outputs, graph->output_count, &signature->outputs,
                      &signature->output_count, err)
        && find_files(model, path, err);
}

bool im_onnx_open(const char *path, im_onnx_model **model, im_error *err)
{
    *model = im_alloc(1, sizeof **model);
    bool ok = im_file_map(path, &(*model)->file, err)
           && (read_model(*model, path, err) || im_error_context(err, "%s", path));
    if (!ok) {
        im_onnx_close(*model);
        *model = NULL;
    }
    return ok;
}

bool im_onnx_external_locations(const char *path, char ***locations, size_t *count, im_error *err)
{
    im_file file = {0};
    im_onnx_graph graph = {0};
    *locations = NULL;
    *count = 0;
    bool ok = im_file_map(path, &file, err)
           && ((im_onnx_graph_read(file.bytes, true, &graph, err)
                && list_locations(&graph, locations, count, err))
               || im_error_context(err, "%s", path));
    im_onnx_graph_free(&graph);
    im_file_unmap(&file);
    return ok;
}

const im_signature *im_onnx_signature(const im_onnx_model *model)
{
    return &model->signature;
}

const im_onnx_graph *im_onnx_graph_of(const im_onnx_model *model)
{
    return &model->graph;
}

const char *const *im_onnx_files(const im_onnx_model *model, size_t *count)
{
    *count = model->file_count;
    return (const char *const *)model->files;
}

uint64_t im_onnx_parameter_count(const im_onnx_model *model)
{
    return model->graph.parameter_count;
}

static size_t stored_floats(const im_onnx_value *value)
{
    const im_onnx_constant *constant = value->constant;
    return constant && constant->dtype == IM_FLOAT32 ? constant->raw.size / sizeof(float) : 0;
}

/* Reads short runs, spaced evenly through the weights that the file itself holds. */
double im_onnx_subnormal_share(const im_onnx_model *model)
{
    const im_onnx_graph *graph = &model->graph;
    size_t total = 0;
    for (size_t i = 0; i < graph->value_count; i++) {
        total += stored_floats(graph->values[i]);
    }
    size_t stride = IM_MAX(total / SAMPLED_RUNS, RUN_LENGTH);
    size_t seen = 0;
    size_t subnormal = 0;
    for (size_t i = 0, at = 0; i < graph->value_count; i++) {
        size_t count = stored_floats(graph->values[i]);
        for (; at < count; at += stride) {
            for (size_t k = at; k < IM_MIN(at + RUN_LENGTH, count); k++, seen++) {
                float weight = 0;
                memcpy(&weight, graph->values[i]->constant->raw.data + k * sizeof weight,
                       sizeof weight);
                subnormal += fpclassify(weight) == FP_SUBNORMAL;
            }
        }
        at -= count;
    }
    return seen ? (double)subnormal / (double)seen : 0;
}

void im_onnx_close(im_onnx_model *model)
{
    if (!model) {
        return;
    }
    for (size_t i = 0; i < model->file_count; i++) {
        free(model->files[i]);
    }
    free(model->files);
    im_signature_free(&model->signature);
    im_onnx_graph_free(&model->graph);
    im_file_unmap(&model->file);
    free(model);
}
