#include "inputs/study.h"

#include "base/str.h"

#include <string.h>

bool im_study_is_free(const im_study *study, im_axis_id axis)
{
    const im_shape *shape = &study->ports[IM_AXIS_INPUT(axis)].shape;
    return IM_AXIS_POSITION(axis) < shape->rank && shape->dims[IM_AXIS_POSITION(axis)] < 0;
}

const char *im_study_symbol(const im_study *study, im_axis_id axis)
{
    const char *symbol = study->ports[IM_AXIS_INPUT(axis)].symbols[IM_AXIS_POSITION(axis)];
    bool blank = !symbol || !symbol[strspn(symbol, "?*-1 ")] || im_str_equal(symbol, "None");
    return blank ? NULL : symbol;
}

void im_study_add_axis_name(im_buffer *out, const im_study *study, im_axis_id axis)
{
    const char *symbol = im_study_symbol(study, axis);
    if (symbol) {
        im_buffer_puts(out, symbol);
    } else {
        im_buffer_printf(out, "axis %zu of %s", IM_AXIS_POSITION(axis),
                         study->ports[IM_AXIS_INPUT(axis)].name);
    }
}

void im_study_mark(im_study *study, im_axis_id axis, im_axis_kind kind, const char *evidence)
{
    if (axis && im_study_is_free(study, axis) && study->axes[axis].kind == IM_AXIS_UNKNOWN) {
        study->axes[axis].kind = kind;
        study->axes[axis].evidence = evidence;
    }
}

void im_study_link(im_study *study, im_link link)
{
    const im_axis_id axes[] = {link.left.a, link.left.b, link.right.a, link.right.b};
    if (!link.left.divisor || !link.right.divisor || im_size_same(link.left, link.right)
        || (!link.left.a && !link.right.a)) {
        return;
    }
    for (size_t i = 0; i < IM_COUNT(axes); i++) {
        im_axis *axis = &study->axes[axes[i]];
        if (axes[i]) {
            *IM_PUSH(axis->links, axis->link_count) = study->link_count;
        }
    }
    *IM_PUSH(study->links, study->link_count) = link;
}

int64_t im_link_excess(const im_link *link, const im_shape *shapes)
{
    int64_t size = 0;
    if (link->kind != IM_LINK_LIMIT || !im_size_evaluate(link->left, shapes, &size)
        || size <= link->right.offset) {
        return 0;
    }
    int64_t over = IM_MIN(size - link->right.offset, IM_SIZE_HUGE) * link->left.divisor;
    return (over + link->left.scale - 1) / link->left.scale;
}

bool im_kind_is_decoder(im_axis_kind kind)
{
    return kind == IM_AXIS_STEP || kind == IM_AXIS_PAST || kind == IM_AXIS_CONTEXT;
}

bool im_role_is_about_tokens(im_role role)
{
    return role == IM_ROLE_INDEX || role == IM_ROLE_POSITION || role == IM_ROLE_MASK
        || role == IM_ROLE_GATE;
}

im_size im_study_size(const im_study *study, size_t input, size_t position)
{
    int64_t size = study->ports[input].shape.dims[position];
    return size < 0 ? im_size_of_axis(IM_AXIS_ID(input, position)) : im_size_of((double)size);
}

im_study im_study_begin(im_port *ports, size_t count, im_hints hints)
{
    return (im_study){hints,
                      .kept = json_array(),
                      .ports = ports,
                      .count = count,
                      .clues = im_alloc(count, sizeof(im_clue)),
                      .parts = im_alloc(count, sizeof(im_parts)),
                      .axes = im_alloc(count * IM_MAX_RANK + 1, sizeof(im_axis))};
}

void im_study_free(im_study *study)
{
    if (study->notes) {
        study->hints.free_notes(study);
    }
    for (size_t i = 0; study->axes && i <= study->count * IM_MAX_RANK; i++) {
        free(study->axes[i].links);
    }
    for (size_t i = 0; i < study->count; i++) {
        free(study->parts[i].clues);
    }
    free(study->parts);
    json_decref(study->kept);
    free(study->axes);
    free(study->links);
    free(study->clues);
    free(study->ports);
    *study = (im_study){0};
}
