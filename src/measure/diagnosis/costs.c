#include "measure/diagnosis/costs.h"

#include "base/memory.h"

#include <math.h>

enum {
    MOST_NODES_KEPT = 1000
};

typedef struct {
    json_t *entry;
    double weight;
    size_t place;
} ranked;

static int heaviest_first(const void *a, const void *b)
{
    const ranked *x = a;
    const ranked *y = b;
    return x->weight != y->weight ? (x->weight < y->weight) - (x->weight > y->weight)
                                  : (x->place > y->place) - (x->place < y->place);
}

/* Takes the list, and orders it by "ms", less "reference_ms" where there is one. */
static json_t *rank(json_t *list, size_t most)
{
    size_t count = json_array_size(list);
    ranked *items = im_alloc(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_array_get(list, i);
        double weight = im_json_number(entry, "ms", 0) - im_json_number(entry, "reference_ms", 0);
        items[i] = (ranked){entry, fabs(weight), i};
    }
    qsort(items, count, sizeof *items, heaviest_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < IM_MIN(count, most); i++) {
        json_array_append(sorted, items[i].entry);
    }
    free(items);
    json_decref(list);
    return sorted;
}

/* The entry of a type, which is added to the list and the index if it is new. */
static json_t *entry_of(json_t *list, json_t *index, const char *type)
{
    if (!json_object_get(index, type)) {
        json_t *entry = json_pack("{ss}", "type", type);
        json_object_set(index, type, entry);
        json_array_append_new(list, entry);
    }
    return json_object_get(index, type);
}

static void add_to(json_t *entry, const char *key, double amount)
{
    im_json_set_number(entry, key, im_json_number(entry, key, 0) + amount);
}

json_t *im_costs_of(const json_t *nodes, double call_ns)
{
    double total_ns = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        total_ns += im_json_number(json_array_get(nodes, i), "ns", 0);
    }
    json_t *shares = json_array();
    json_t *operators = json_array();
    json_t *index = json_object();
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        json_t *node = json_copy(json_array_get(nodes, i));
        json_t *type = entry_of(operators, index, im_json_text(node, "type", ""));
        double share = total_ns > 0 ? im_json_number(node, "ns", 0) / total_ns : 0;
        json_object_del(node, "ns");
        im_json_set_int(type, "nodes", im_json_int(type, "nodes", 0) + 1);
        json_t *both[] = {node, type};
        for (size_t j = 0; j < IM_COUNT(both); j++) {
            add_to(both[j], "share", share);
            add_to(both[j], "ms", share * call_ns / 1e6);
        }
        json_array_append_new(shares, node);
    }
    json_decref(index);
    return json_pack("{so so}", "operators", rank(operators, SIZE_MAX), "nodes",
                     rank(shares, MOST_NODES_KEPT));
}

json_t *im_costs_differences(const json_t *costs, const json_t *reference)
{
    const json_t *sides[] = {json_object_get(costs, "operators"),
                             json_object_get(reference, "operators")};
    json_t *list = json_array();
    json_t *index = json_object();
    for (size_t side = 0; side < IM_COUNT(sides); side++) {
        for (size_t i = 0; i < json_array_size(sides[side]); i++) {
            const json_t *cost = json_array_get(sides[side], i);
            json_t *entry = entry_of(list, index, im_json_text(cost, "type", ""));
            add_to(entry, "ms", side ? 0 : im_json_number(cost, "ms", 0));
            add_to(entry, "reference_ms", side ? im_json_number(cost, "ms", 0) : 0);
        }
    }
    json_decref(index);
    return rank(list, SIZE_MAX);
}
