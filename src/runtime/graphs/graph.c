#include "runtime/graphs/graph.h"

#include "base/str.h"

static bool study_inputs(im_graph *graph, const im_graph_setting *setting, im_error *err)
{
    size_t count = graph->signature.input_count;
    graph->uses = im_alloc(count, sizeof *graph->uses);
    graph->entries = im_alloc(count, sizeof *graph->entries);
    graph->fed = (im_tensors){im_alloc(count, sizeof(im_tensor)), count};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const im_port *port = &graph->signature.inputs[i];
        graph->fed.items[i] =
            (im_tensor){.name = port->name, .dtype = port->dtype, .borrowed = true};
        ok = im_port_use_of(port, !setting->cache, &graph->uses[i], err)
          && (graph->uses[i] != IM_PORT_CACHE
              || im_cache_add(setting->cache, port, setting->sizes, setting->shared_tokens,
                              &graph->entries[i], err));
    }
    return ok;
}

/* The position of the input that shares a buffer with this output, or null. */
static json_t *sharer_of(const im_graph *graph, const im_graph_cache *cache, const char *output)
{
    for (size_t i = 0; i < graph->fed.count; i++) {
        const im_cache_entry *entry =
            graph->uses[i] == IM_PORT_CACHE ? &cache->entries[graph->entries[i]] : NULL;
        if (entry && entry->shared && im_str_equal(entry->port.output, output)) {
            return json_integer((json_int_t)i);
        }
    }
    return json_null();
}

/* Others, such as attention weights, would be work that generating does not need. */
static void choose_outputs(const im_graph *graph, const im_graph_setting *setting, json_t *stage)
{
    const im_signature *signature = &graph->signature;
    json_t *names = json_pack("[s]", setting->cache ? "logits" : signature->outputs[0].name);
    json_t *in_place = json_pack("[n]");
    for (size_t i = 0; setting->cache && i < signature->output_count; i++) {
        const char *name = signature->outputs[i].name;
        if (im_str_starts(name, "present")) {
            json_array_append_new(names, json_string(name));
            json_array_append_new(in_place, sharer_of(graph, setting->cache, name));
        }
    }
    json_object_set_new(stage, "outputs", names);
    if (setting->shared_tokens) {
        json_object_set(stage, "in_place", in_place);
    }
    json_decref(in_place);
}

bool im_graph_start(im_graph *graph, const im_runtime *runtime, const json_t *stage,
                    const json_t *file, const im_graph_setting *setting, im_error *err)
{
    graph->runtime = runtime;
    if (!im_signature_from_json(json_object_get(file, "signature"), &graph->signature, err)
        || !study_inputs(graph, setting, err)) {
        return false;
    }
    if (!graph->signature.output_count) {
        return im_fail(err, "%s has no outputs; export it again", im_json_text(file, "target", ""));
    }
    /* It lives as long as the session. */
    json_t *own = json_copy((json_t *)stage);
    json_object_del(own, "decoder");
    json_object_set(own, "target", json_object_get(file, "target"));
    choose_outputs(graph, setting, own);
    return (!runtime->locate || runtime->locate(own, err))
        && runtime->start(own, &graph->session, err);
}

const im_port *im_graph_input(const im_graph *graph, im_port_use use)
{
    for (size_t i = 0; i < graph->fed.count; i++) {
        if (graph->uses[i] == use) {
            return &graph->signature.inputs[i];
        }
    }
    return NULL;
}

bool im_graph_run(im_graph *graph, const im_tensor **output, im_error *err)
{
    const im_runtime *runtime = graph->runtime;
    const im_tensors *outputs = NULL;
    bool ok = runtime->bind(graph->session, 0, &graph->fed, err)
           && runtime->run(graph->session, 0, err)
           && (runtime->first_output ? runtime->first_output : runtime->outputs)(graph->session,
                                                                                 &outputs, err);
    *output = ok ? outputs->items : NULL;
    return ok;
}
