#include "format/onnx/onnx.h"

#include "base/file.h"
#include "base/str.h"
#include "base/units.h"
#include "format/onnx/header.h"
#include "format/onnx/reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SAMPLED_RUNS = 256,
    RUN_LENGTH = 64,
};

typedef struct {
    im_file mapped;
    im_onnx_graph graph;
} content;

const im_onnx_graph *im_onnx_graph_of(const im_model_file *file)
{
    return file && file->format == &im_onnx_format ? &((const content *)file->content)->graph
                                                   : NULL;
}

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

static bool list_locations(const im_onnx_graph *graph, json_t *places, im_error *err)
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
        json_array_append_new(places, json_string_nocheck(location));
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

/* In sorted order, which the model's hash follows. */
static bool find_files(im_model_file *file, const im_onnx_graph *graph, im_error *err)
{
    char *folder = im_path_folder(file->paths[0]);
    json_t *places = json_array();
    bool ok = list_locations(graph, places, err);
    for (size_t i = 0; ok && i < json_array_size(places); i++) {
        const char *location = json_string_value(json_array_get(places, i));
        char *path = *IM_PUSH(file->paths, file->path_count) = im_path_join(folder, location);
        ok = check_data(path, im_json_int(graph->externals, location, 0), err);
    }
    qsort(file->paths + 1, file->path_count - 1, sizeof *file->paths, compare_texts);
    json_decref(places);
    free(folder);
    return ok;
}

static bool read_model(im_model_file *file, content *c, im_error *err)
{
    const im_onnx_graph *graph = &c->graph;
    im_signature *signature = &file->signature;
    return im_onnx_graph_read(c->mapped.bytes, true, &c->graph, err)
        && read_ports(graph->inputs, graph->input_count, &signature->inputs,
                      &signature->input_count, err)
        && read_ports(graph->outputs, graph->output_count, &signature->outputs,
                      &signature->output_count, err)
        && find_files(file, graph, err);
}

static bool open_file(im_model_file *file, im_error *err)
{
    content *c = file->content = im_alloc(1, sizeof *c);
    file->declares = im_file_map(file->paths[0], &c->mapped, err)
                  && (read_model(file, c, err) || im_error_context(err, "%s", file->paths[0]));
    return file->declares;
}

static void close_file(im_model_file *file)
{
    content *c = file->content;
    im_onnx_graph_free(&c->graph);
    im_file_unmap(&c->mapped);
    free(c);
}

static bool list_companions(im_bytes bytes, json_t *places, im_error *err)
{
    im_onnx_graph graph = {0};
    bool ok = im_onnx_graph_read(bytes, true, &graph, err) && list_locations(&graph, places, err);
    im_onnx_graph_free(&graph);
    return ok;
}

static size_t stored_floats(const im_onnx_value *value)
{
    const im_onnx_constant *constant = value->constant;
    return constant && constant->dtype == IM_FLOAT32 ? constant->raw.size / sizeof(float) : 0;
}

/* Reads short runs, spaced evenly through the weights that the file itself holds. */
static double subnormal_share(const im_model_file *file)
{
    const im_onnx_graph *graph = im_onnx_graph_of(file);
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

static void summarise(const im_model_file *file, im_buffer *out)
{
    const im_onnx_graph *graph = im_onnx_graph_of(file);
    double bytes = 0;
    for (size_t i = 0; i < file->path_count; i++) {
        struct stat status;
        bytes += stat(file->paths[i], &status) == 0 ? (double)status.st_size : 0;
    }
    im_buffer_puts(out, im_units_bytes(bytes).text);
    if (file->path_count > 1) {
        im_buffer_printf(out, " in %zu files", file->path_count);
    }
    im_buffer_printf(out, ", %" PRIu64 " parameters, opset %" PRId64, graph->parameter_count,
                     im_json_int(graph->opsets, "ai.onnx", 0));
    const char *domain = NULL;
    const json_t *version = NULL;
    json_object_foreach (graph->opsets, domain, version) {
        if (!im_str_equal(domain, "ai.onnx")) {
            im_buffer_printf(out, ", %s %" JSON_INTEGER_FORMAT, domain,
                             json_integer_value(version));
        }
    }
    if (*graph->producer) {
        im_buffer_printf(out, ", made by %s", graph->producer);
    }
}

static json_t *count_operators(const im_model_file *file)
{
    const im_onnx_graph *graph = im_onnx_graph_of(file);
    json_t *counts = json_object();
    for (size_t i = 0; i < graph->node_count; i++) {
        const im_onnx_node *node = graph->nodes[i];
        char *name = im_str_format("%s%s%s", node->domain, *node->domain ? "." : "", node->op);
        if (!node->implied) {
            json_object_set_new_nocheck(counts, name,
                                        json_integer(im_json_int(counts, name, 0) + 1));
        }
        free(name);
    }
    return counts;
}

static bool is_read_whole(const im_onnx_value *value)
{
    bool whole = false;
    for (const im_onnx_use *use = value->uses; use; use = use->next) {
        whole |= !im_onnx_op_in(use->node, "Gather GatherBlockQuantized");
    }
    return whole;
}

static uint64_t weight_bytes(const im_model_file *file)
{
    const im_onnx_graph *graph = im_onnx_graph_of(file);
    uint64_t bytes = 0;
    for (size_t i = 0; i < graph->value_count; i++) {
        const im_onnx_constant *constant = graph->values[i]->constant;
        if (constant && is_read_whole(graph->values[i])) {
            bytes += constant->count * im_dtype_bits(constant->dtype) / 8;
        }
    }
    return bytes;
}

const im_format im_onnx_format = {
    .name = "onnx",
    .title = "ONNX",
    .endings = (const char *const[]){".onnx", NULL},
    .has_graph = true,
    .recognises = im_onnx_is_model,
    .open = open_file,
    .close = close_file,
    .list_companions = list_companions,
    .subnormal_share = subnormal_share,
    .weight_bytes = weight_bytes,
    .summarise = summarise,
    .count_operators = count_operators,
    .random_operators =
        (const char *const[]){"Bernoulli", "Dropout", "Multinomial", "RandomNormal",
                              "RandomNormalLike", "RandomUniform", "RandomUniformLike", NULL},
};
