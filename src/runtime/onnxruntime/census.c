#include "runtime/onnxruntime/census.h"

#include "base/str.h"

#include <string.h>

#define CALL(function, ...) im_ort_ok(ort, ort->api->function(__VA_ARGS__), err)

enum {
    ASSIGNMENT_API = 24,
    MOST_OPERATORS_NAMED = 6,
};

static void add(json_t **counts, const char *key, int64_t count)
{
    *counts = *counts ? *counts : json_object();
    im_json_set_int(*counts, key, im_json_int(*counts, key, 0) + count);
}

static void add_nodes(im_ort_census *census, const char *provider, int64_t count)
{
    char *name = im_ort_short_name(provider);
    add(&census->nodes, name, count);
    free(name);
}

/* As in " Node(s) placed on [CPUExecutionProvider]. Number of nodes: 3". */
void ORT_API_CALL im_ort_census_listen(void *census, OrtLoggingLevel severity, const char *category,
                                       const char *id, const char *location, const char *message)
{
    static const char before[] = " placed on [";
    static const char after[] = "]. Number of nodes: ";
    (void)severity, (void)category, (void)id, (void)location;
    const char *start = strstr(message, before);
    const char *end = start ? strstr(start, after) : NULL;
    if (end) {
        start += strlen(before);
        char *provider = im_str_copy_n(start, (size_t)(end - start));
        add_nodes(census, provider, strtol(end + strlen(after), NULL, 10));
        free(provider);
    }
}

static bool records_assignment(const im_ort *ort)
{
    return im_ort_require(ort, ASSIGNMENT_API, "counting", &(im_error){0});
}

bool im_ort_census_begin(const im_ort *ort, OrtSessionOptions *options, im_error *err)
{
    return records_assignment(ort)
             ? CALL(AddSessionConfigEntry, options, "session.record_ep_graph_assignment_info", "1")
             : CALL(SetSessionLogSeverityLevel, options, ORT_LOGGING_LEVEL_VERBOSE);
}

static bool count_subgraph(const im_ort *ort, const OrtEpAssignedSubgraph *subgraph,
                           im_ort_census *census, im_error *err)
{
    const char *provider = NULL;
    const OrtEpAssignedNode *const *nodes = NULL;
    size_t count = 0;
    bool ok = CALL(EpAssignedSubgraph_GetEpName, subgraph, &provider)
           && CALL(EpAssignedSubgraph_GetNodes, subgraph, &nodes, &count);
    if (ok) {
        add_nodes(census, provider, (int64_t)count);
    }
    for (size_t i = 0; ok && i < count && im_str_equal(provider, "CPUExecutionProvider"); i++) {
        const char *type = NULL;
        ok = CALL(EpAssignedNode_GetOperatorType, nodes[i], &type);
        add(&census->cpu_operators, ok ? type : "", 1);
    }
    return ok;
}

static bool count_session(const im_ort *ort, const OrtSession *session, im_ort_census *census,
                          im_error *err)
{
    const OrtEpAssignedSubgraph *const *subgraphs = NULL;
    size_t count = 0;
    bool ok = CALL(Session_GetEpGraphAssignmentInfo, session, &subgraphs, &count);
    for (size_t i = 0; ok && i < count; i++) {
        ok = count_subgraph(ort, subgraphs[i], census, err);
    }
    return ok;
}

static int64_t total_of(json_t *counts)
{
    int64_t total = 0;
    const char *key = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, key, count) {
        total += json_integer_value(count);
    }
    return total;
}

static void warn_about_fallback(const im_ort_census *census, const char *label, json_t *facts)
{
    im_buffer names = {0};
    size_t named = 0;
    const char *type = NULL;
    json_t *count = NULL;
    json_object_foreach (census->cpu_operators, type, count) {
        if (named++ < MOST_OPERATORS_NAMED) {
            im_buffer_printf(&names, "%s%s", names.size ? ", " : " (", type);
        }
    }
    im_buffer_puts(&names, named > MOST_OPERATORS_NAMED ? ", ...)" : named ? ")" : "");
    json_t *message = json_sprintf("%lld of %lld nodes fell back from %s to ONNX Runtime's CPU "
                                   "provider%s; replace those operators, or fix the model's shapes",
                                   (long long)im_json_int(census->nodes, "cpu", 0),
                                   (long long)total_of(census->nodes), label, names.data);
    json_array_append_new(im_json_child_array(facts, "warnings"),
                          json_pack("{ss so}", "code", "cpu_fallback", "message", message));
    im_buffer_free(&names);
}

bool im_ort_census_end(const im_ort *ort, const OrtSession *session, const im_ort_device *device,
                       im_ort_census *census, json_t *facts, im_error *err)
{
    if (records_assignment(ort) && !count_session(ort, session, census, err)) {
        return false;
    }
    if (!census->nodes && !records_assignment(ort)) {
        return im_fail(err,
                       "ONNX Runtime %s does not say which nodes %s took; name a newer one with "
                       "--ort-lib",
                       ort->base->GetVersionString(), device->label);
    }
    char *name = im_ort_short_name(device->provider);
    int64_t taken = im_json_int(census->nodes, name, 0);
    free(name);
    if (taken == 0) {
        return im_fail(err,
                       "%s took none of the model's %lld nodes, so the time would not be its own; "
                       "use another --device",
                       device->label, (long long)total_of(census->nodes));
    }
    json_object_set(facts, "nodes", census->nodes);
    if (im_json_int(census->nodes, "cpu", 0)) {
        warn_about_fallback(census, device->label, facts);
    }
    return true;
}
