#include "measure/diagnosis/suspects.h"

#include "base/str.h"
#include "base/units.h"
#include "format/onnx/model.h"
#include "runtime/onnxruntime/onnxruntime.h"
#include "runtime/python/host.h"

#include <math.h>

/* About the frame of a live stream, and long enough for a core to fall asleep. */
static const double STREAM_INTERVAL_NS = 20e6;
static const char SPINNING_KEY[] = "session.intra_op.allow_spinning";

typedef struct {
    im_suspects found;
    const im_job_stage *stage;
    const json_t *params;
    const im_runtime *runtime;
} search;

/* Takes all but the cause. */
static void add(search *s, const char *cause, char *change, char *setting, json_t *params)
{
    *IM_PUSH(s->found.items, s->found.count) = (im_suspect){cause, change, setting, params, 0};
}

static void add_threads(search *s, long long usable)
{
    const long long counts[] = {1, usable / 2, usable};
    for (size_t i = 0; i < IM_COUNT(counts); i++) {
        long long count = counts[i];
        if (count == im_json_int(s->params, "threads", 1) || (i && count <= 1)) {
            continue;
        }
        add(s, "threads", im_str_format("%lld thread%s", count, count == 1 ? "" : "s"),
            s->runtime == &im_onnxruntime
                ? im_str_format("options.intra_op_num_threads = %lld", count)
            : s->runtime == &im_pytorch ? im_str_format("torch.set_num_threads(%lld)", count)
                                        : im_str_format("OMP_NUM_THREADS=%lld", count),
            json_pack("{sI}", "threads", (json_int_t)count));
    }
}

static void add_switch(search *s, const char *cause, const char *change, const char *key, bool on)
{
    const char *value = on ? "1" : "0";
    add(s, cause, im_str_copy(change),
        s->runtime == &im_onnxruntime
            ? im_str_format("options.add_session_config_entry(\"%s\", \"%s\")", key, value)
            : im_str_format("torch.set_%s(True)", key),
        json_pack("{s{ss}}", "set", key, value));
}

static bool is_set_to(const search *s, const char *key, const char *value)
{
    return im_str_equal(im_json_text(json_object_get(s->params, "set"), key, NULL), value);
}

static void add_levels(search *s)
{
    static const char *const levels[][2] = {
        {"all", "ALL"}, {"extended", "EXTENDED"}, {"basic", "BASIC"}};
    for (size_t i = 0; i < IM_COUNT(levels); i++) {
        if (!im_str_equal(im_json_text(s->params, "graph_opt", "all"), levels[i][0])) {
            add(s, "graph_opt", im_str_format("%s optimisations", levels[i][0]),
                im_str_format(
                    "options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_%s",
                    levels[i][1]),
                json_pack("{ss}", "graph_opt", levels[i][0]));
        }
    }
}

/* Notes the size of each named dimension, or null where it has several. */
static void note_sizes(const im_port *port, const im_tensor *tensor, json_t *sizes)
{
    for (size_t axis = 0; axis < port->shape.rank; axis++) {
        const char *name = port->symbols[axis];
        if (name && tensor && tensor->shape.rank == port->shape.rank) {
            int64_t size = tensor->shape.dims[axis];
            bool steady = !json_object_get(sizes, name) || im_json_int(sizes, name, -1) == size;
            json_object_set_new(sizes, name, steady ? json_integer(size) : json_null());
        }
    }
}

static bool is_wired(const im_job_stage *stage, const char *input)
{
    const json_t *wires = json_object_get(stage->spec, "wires");
    bool wired = false;
    for (size_t i = 0; i < json_array_size(wires); i++) {
        wired |= im_str_equal(im_json_text(json_array_get(wires, i), "input", NULL), input);
    }
    return wired;
}

static json_t *steady_sizes(const im_job_stage *stage)
{
    json_t *sizes = json_object();
    im_onnx_model *model = NULL;
    if (!stage->inputs
        || !im_onnx_open(im_json_text(stage->spec, "target", ""), &model, &(im_error){0})) {
        return sizes;
    }
    const im_signature *signature = im_onnx_signature(model);
    for (size_t i = 0; i < signature->input_count; i++) {
        const im_port *port = &signature->inputs[i];
        for (size_t set = 0; !is_wired(stage, port->name) && set < stage->inputs->count; set++) {
            note_sizes(port, im_tensors_find(&stage->inputs->sets[set], port->name), sizes);
        }
    }
    im_onnx_close(model);
    return sizes;
}

static void add_fixed_dimensions(search *s)
{
    json_t *sizes = steady_sizes(s->stage);
    json_t *fixed = json_object();
    im_buffer setting = {0};
    const char *name = NULL;
    json_t *size = NULL;
    json_object_foreach (sizes, name, size) {
        if (json_is_integer(size)) {
            json_t *text = json_string(name);
            char *quoted = json_dumps(text, JSON_ENCODE_ANY);
            im_buffer_separate(&setting, "; ");
            im_buffer_printf(&setting, "options.add_free_dimension_override_by_name(%s, %lld)",
                             quoted, (long long)json_integer_value(size));
            json_object_set(fixed, name, size);
            free(quoted);
            json_decref(text);
        }
    }
    if (setting.size) {
        add(s, "fixed_dims", im_str_copy("fixed dimensions"), im_buffer_take(&setting),
            json_pack("{sO}", "fixed_dims", fixed));
    }
    json_decref(fixed);
    json_decref(sizes);
}

static void add_pace(search *s, double call_ns, double interval_ns)
{
    if (interval_ns > 0) {
        add(s, "pace", im_str_copy("calls back to back"),
            im_str_copy("gather calls into bursts, or keep the core awake (performance governor)"),
            NULL);
    } else {
        double paced_ns = fmax(STREAM_INTERVAL_NS, 1e6 * ceil(2 * call_ns / 1e6));
        add(s, "pace", im_str_format("a call every %s", im_units_time(paced_ns).text),
            im_str_copy("if your calls come with pauses, measure with --interval"), NULL);
        s->found.items[s->found.count - 1].interval_ns = paced_ns;
    }
}

im_suspects im_suspects_of(const im_job *job, const im_case *record, double interval_ns,
                           size_t usable_cores)
{
    const im_job_stage *stage = &job->stages[job->main_stage];
    search s = {.stage = stage,
                .params = json_object_get(stage->spec, "params"),
                .runtime = im_runtime_named(im_json_text(stage->spec, "runtime", ""))};
    const char *flush = s.runtime ? s.runtime->flush_setting : NULL;
    add_threads(&s, (long long)usable_cores);
    if (flush && !is_set_to(&s, flush, "1")) {
        add_switch(&s, "denormals", "subnormals flushed to zero", flush, true);
    }
    if (s.runtime == &im_onnxruntime) {
        bool resting = is_set_to(&s, SPINNING_KEY, "0");
        if (im_json_int(s.params, "threads", 1) != 1) {
            add_switch(&s, "spinning", resting ? "spinning threads" : "no spinning", SPINNING_KEY,
                       resting);
        }
        add_levels(&s);
        add_fixed_dimensions(&s);
    }
    add_pace(&s, record->summary.p50_ns, interval_ns);
    return s.found;
}

void im_suspects_free(im_suspects *suspects)
{
    for (size_t i = 0; i < suspects->count; i++) {
        free(suspects->items[i].change);
        free(suspects->items[i].setting);
        json_decref(suspects->items[i].params);
    }
    free(suspects->items);
    *suspects = (im_suspects){0};
}
