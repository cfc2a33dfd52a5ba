/* Older profilers write names without escaping them, so a trace is not always JSON. It is read by
 * its layout instead: {"cat" : "Node","pid" :1,"tid" :1,"dur" :5,"ts" :9,"ph" : "X","name"
 * :"NAME_kernel_time","args" : {..."op_name" : "Conv"...}}, in the order in which events end. */
#include "runtime/onnxruntime/trace.h"

#include "base/str.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

typedef struct {
    char *name;
    char *type;
    double *call_us; /* for each call in which it ran */
    size_t call_count;
    size_t last_call;
} node;

typedef struct {
    double thread;
    double start_us;
    double end_us;
} span;

typedef struct {
    node *nodes;
    size_t node_count;
    json_t *places; /* in `nodes`, by index, type and name */
    span *spans;    /* of this call's nodes that lie within no other so far */
    size_t span_count;
    size_t call;
    size_t skipped_calls;
} reader;

/* What follows the first mark, which is empty if there is none. */
static im_bytes after(im_bytes text, const char *mark)
{
    const uint8_t *found = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    size_t skip = found ? (size_t)(found - text.data) + strlen(mark) : text.size;
    return (im_bytes){text.data + skip, text.size - skip};
}

/* What precedes the first mark, which is all if there is none. */
static im_bytes before(im_bytes text, const char *mark)
{
    const uint8_t *found = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    return (im_bytes){text.data, found ? (size_t)(found - text.data) : text.size};
}

static char *text_of(im_bytes event, const char *key, const char *end)
{
    im_bytes value = before(after(after(event, key), "\""), end);
    return im_str_copy_n((const char *)value.data, value.size);
}

/* A name that is no JSON string was not escaped. */
static json_t *unescaped(const char *name)
{
    char *quoted = im_str_format("\"%s\"", name);
    json_t *text = json_loads(quoted, JSON_DECODE_ANY, NULL);
    free(quoted);
    return text ? text : im_json_from_text(name);
}

static double number_of(im_bytes event, const char *key)
{
    im_bytes rest = after(after(event, key), ":");
    char digits[19] = {0};
    memcpy(digits, rest.data, IM_MIN(rest.size, sizeof digits - 1));
    return fmax(0, (double)strtoll(digits, NULL, 10));
}

/* Takes out of a span the time of those that ended within it. */
static double own_time(reader *r, span whole)
{
    double own_us = whole.end_us - whole.start_us;
    while (r->span_count && r->spans[r->span_count - 1].thread == whole.thread
           && r->spans[r->span_count - 1].start_us >= whole.start_us) {
        const span *inner = &r->spans[--r->span_count];
        own_us -= inner->end_us - inner->start_us;
    }
    *IM_PUSH(r->spans, r->span_count) = whole;
    return fmax(own_us, 0);
}

static node *node_of(reader *r, im_bytes event)
{
    char *name = text_of(event, "\"name\"", "_kernel_time\"");
    char *type = text_of(event, "\"op_name\"", "\"");
    char *index = text_of(event, "\"node_index\"", "\"");
    char *key = im_str_format("%s %s %s", index, type, name);
    size_t place = (size_t)im_json_int(r->places, key, (int64_t)r->node_count);
    if (place == r->node_count) {
        json_object_set_new_nocheck(r->places, key, json_integer((json_int_t)place));
        *IM_PUSH(r->nodes, r->node_count) = (node){.name = name, .type = type};
    } else {
        free(name);
        free(type);
    }
    free(index);
    free(key);
    return &r->nodes[place];
}

static void read_event(reader *r, im_bytes event)
{
    if (after(event, "_kernel_time\"").size == 0) {
        if (after(event, "\"model_run\"").size) {
            r->call++;
            r->span_count = 0;
        }
    } else if (r->call >= r->skipped_calls) {
        double start_us = number_of(event, "\"ts\"");
        span whole = {number_of(event, "\"tid\""), start_us,
                      start_us + number_of(event, "\"dur\"")};
        node *n = node_of(r, event);
        if (n->call_count == 0 || n->last_call != r->call) {
            *IM_PUSH(n->call_us, n->call_count) = 0;
        }
        n->last_call = r->call;
        n->call_us[n->call_count - 1] += own_time(r, whole);
    }
}

/* The mean of the middle half: an interruption does not count, and whole microseconds even out. */
static double typical_ns(node *n, size_t calls)
{
    size_t quarter = n->call_count / 4;
    im_stats_sort(n->call_us, n->call_count);
    return 1e3 * im_stats_mean(n->call_us + quarter, n->call_count - 2 * quarter)
         * (double)n->call_count / (double)calls;
}

size_t im_trace_read(im_bytes trace, size_t skipped_calls, json_t *nodes)
{
    static const char start[] = "\n{\"cat\"";
    reader r = {.places = json_object(), .skipped_calls = skipped_calls};
    for (im_bytes rest = after(trace, start); rest.size; rest = after(rest, start)) {
        read_event(&r, before(rest, start));
    }
    size_t calls = r.call > skipped_calls ? r.call - skipped_calls : 0;
    for (node *n = r.nodes; r.nodes && n < r.nodes + r.node_count; n++) {
        if (calls) {
            json_array_append_new(nodes, json_pack("{so so sf}", "name", unescaped(n->name), "type",
                                                   im_json_from_text(n->type), "ns",
                                                   typical_ns(n, calls)));
        }
        free(n->name);
        free(n->type);
        free(n->call_us);
    }
    free(r.nodes);
    free(r.spans);
    json_decref(r.places);
    return calls;
}
