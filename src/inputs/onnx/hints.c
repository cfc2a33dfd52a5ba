#include "inputs/onnx/hints.h"

#include "inputs/onnx/follow.h"
#include "inputs/onnx/operands.h"
#include "inputs/onnx/roles.h"

#include <string.h>

static bool has_default(const void *model, const char *name)
{
    const im_onnx_graph *graph = model;
    for (size_t i = 0; i < graph->default_count; i++) {
        im_bytes other = graph->defaults[i]->name;
        if (other.size == strlen(name) && memcmp(other.data, name, other.size) == 0) {
            return true;
        }
    }
    return false;
}

/* The runtime names the node last, and may have added to its name; one with no name has its type.
 */
static const im_onnx_node *named_node(const im_onnx_graph *graph, const char *message)
{
    const char *quoted = NULL;
    for (const char *at = message; (at = strstr(at, " node. Name:'")); at++) {
        quoted = at;
    }
    const im_onnx_node *best = NULL;
    const char *name = quoted ? strchr(quoted, '\'') + 1 : "";
    for (size_t i = 0, room = strlen(name); quoted && i < graph->node_count; i++) {
        const im_onnx_node *node = graph->nodes[i];
        size_t op = strlen(node->op);
        bool matches =
            node->name.size
                ? node->name.size <= room && memcmp(name, node->name.data, node->name.size) == 0
                : (size_t)(quoted - message) >= op && memcmp(quoted - op, node->op, op) == 0;
        best = matches && (!best || node->name.size > best->name.size) ? node : best;
    }
    return best;
}

/* Walks back from the node, breadth first. */
static im_failure_site locate(const void *model, const char *message)
{
    const im_onnx_graph *graph = model;
    const im_onnx_node *node = named_node(graph, message);
    im_failure_site site = {.place = node ? node->id + 1 : 0};
    bool *seen = im_alloc(graph->value_count, sizeof *seen);
    const im_onnx_node **queue = NULL;
    size_t count = 0;
    *IM_PUSH(queue, count) = node;
    for (size_t next = 0; node && next < count; next++) {
        for (size_t i = queue[next]->input_count; i > 0; i--) {
            const im_onnx_value *value = queue[next]->inputs[i - 1];
            if (!value || seen[value->id]) {
                continue;
            }
            seen[value->id] = true;
            if (value->producer) {
                *IM_PUSH(queue, count) = value->producer;
            } else if (value->input_number) {
                *IM_PUSH(site.inputs, site.input_count) = value->input_number - 1;
            }
        }
    }
    free(queue);
    free(seen);
    return site;
}

static void study_graph(im_study *study)
{
    im_follow_sizes(study);
    im_roles_trace(study);
}

im_hints im_onnx_hints(const im_onnx_graph *graph)
{
    return (im_hints){graph,           graph ? graph->metadata : NULL,
                      has_default,     locate,
                      study_graph,     im_facts_free,
                      im_operand_fill, .config = NULL};
}
