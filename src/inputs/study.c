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

void im_study_mark(im_study *study, im_axis_id axis, im_axis_kind kind,
                   const im_onnx_node *evidence)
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

im_size im_study_dim(const im_study *study, const im_onnx_value *value, int64_t axis)
{
    const im_fact *fact = value ? &study->facts[value->id] : NULL;
    if (!fact || !fact->dims || axis < -(int64_t)fact->rank || axis >= (int64_t)fact->rank) {
        return (im_size){0};
    }
    return fact->dims[axis < 0 ? axis + (int64_t)fact->rank : axis];
}

im_size im_study_size(const im_study *study, size_t input, size_t position)
{
    int64_t size = study->ports[input].shape.dims[position];
    return size < 0 ? im_size_of_axis(IM_AXIS_ID(input, position)) : im_size_of((double)size);
}

static bool is_about_tokens(im_role role)
{
    return role == IM_ROLE_INDEX || role == IM_ROLE_POSITION || role == IM_ROLE_MASK
        || role == IM_ROLE_GATE;
}

static bool has_kind(const im_study *study, im_axis_kind kind)
{
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        if (study->axes[axis].kind == kind) {
            return true;
        }
    }
    return false;
}

/* A name that says "batch" is believed before the graph, which can hide it behind a reshape. */
static void mark_named_batches(im_study *study)
{
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        const char *symbol = im_study_symbol(study, axis);
        if (im_name_axis_kind(symbol) == IM_AXIS_BATCH && !strpbrk(symbol, "*+/")) {
            im_study_mark(study, axis, IM_AXIS_BATCH, NULL);
        }
    }
}

/* Ids keep their tokens whatever convolution or recurrence their embeddings go on to. */
static void mark_ids(im_study *study, size_t input)
{
    const im_clue *clue = &study->clues[input];
    size_t rank = study->ports[input].shape.rank;
    for (size_t i = 0; (clue->role == IM_ROLE_INDEX || clue->role == IM_ROLE_POSITION) && i < rank;
         i++) {
        im_axis *axis = &study->axes[IM_AXIS_ID(input, i)];
        if (axis->kind > IM_AXIS_TOKENS) {
            axis->kind = IM_AXIS_TOKENS;
            axis->evidence = clue->node;
        }
    }
}

static bool is_colour(int64_t size)
{
    return size == 1 || size == 3;
}

static bool looks_like_image(const im_study *study, size_t input)
{
    const im_port *port = &study->ports[input];
    const int64_t *dims = port->shape.dims;
    size_t rank = port->shape.rank;
    return (rank == 3 || rank == 4) && !is_about_tokens(study->clues[input].role)
        && ((is_colour(dims[rank - 3]) && dims[rank - 2] < 0 && dims[rank - 1] < 0)
            || (is_colour(dims[rank - 1]) && dims[rank - 2] < 0 && dims[rank - 3] < 0
                && (rank == 4 || port->dtype == IM_UINT8)));
}

static bool is_only_free_axis(const im_shape *shape, size_t position)
{
    for (size_t i = 0; i < shape->rank; i++) {
        if (i != position && shape->dims[i] < 0) {
            return false;
        }
    }
    return true;
}

static im_axis_kind kind_by_place(const im_study *study, size_t input, size_t position, bool images)
{
    const im_port *port = &study->ports[input];
    im_role role = study->clues[input].role;
    size_t rank = port->shape.rank;
    if (looks_like_image(study, input) && (position > 0 || rank == 3)) {
        return IM_AXIS_PIXELS;
    }
    if (role == IM_ROLE_CACHE && rank >= 4 && position == rank - 2) {
        return im_name_suggests(port->name, "encoder cross") ? IM_AXIS_TOKENS : IM_AXIS_PAST;
    }
    if (rank == 1 && is_about_tokens(role)) {
        return role == IM_ROLE_INDEX && study->count > 1 ? IM_AXIS_BATCH : IM_AXIS_TOKENS;
    }
    if (rank == 1 && role == IM_ROLE_NONE && im_dtype_is_float(port->dtype) && study->count == 1) {
        return im_name_suggests(port->name, "audio wav pcm") ? IM_AXIS_SAMPLES : IM_AXIS_OTHER;
    }
    if (position == 0 || (role == IM_ROLE_STATE && is_only_free_axis(&port->shape, position))
        || (role == IM_ROLE_CACHE && rank == 5 && position == 1)) {
        return IM_AXIS_BATCH;
    }
    if (is_about_tokens(role)) {
        return images && rank >= 3 ? IM_AXIS_PIXELS : IM_AXIS_TOKENS;
    }
    if (rank <= 3 && position == rank - 1 && im_name_suggests(port->name, "audio wav pcm")
        && (rank == 2 || port->shape.dims[1] == 1)) {
        return IM_AXIS_SAMPLES;
    }
    return IM_AXIS_OTHER;
}

/* With no ids to go with, a mask goes with the sound. */
static void mark_sound_masks(im_study *study)
{
    im_axis_kind kind = has_kind(study, IM_AXIS_SAMPLES) ? IM_AXIS_SAMPLES : IM_AXIS_FRAMES;
    bool sound = has_kind(study, kind);
    for (size_t i = 0; i < study->count; i++) {
        sound = sound && study->clues[i].role != IM_ROLE_INDEX;
    }
    for (size_t i = 0; sound && i < study->count; i++) {
        if (is_about_tokens(study->clues[i].role) && study->ports[i].shape.rank == 2) {
            im_study_mark(study, IM_AXIS_ID(i, 1), kind, NULL);
        }
    }
}

static void mark_the_rest(im_study *study)
{
    bool images = has_kind(study, IM_AXIS_PIXELS);
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        size_t input = IM_AXIS_INPUT(axis);
        if (!im_study_is_free(study, axis)) {
            continue;
        }
        im_axis_kind named = im_name_axis_kind(im_study_symbol(study, axis));
        if (named == IM_AXIS_PAST && study->clues[input].role != IM_ROLE_CACHE) {
            named = IM_AXIS_UNKNOWN;
        }
        im_study_mark(study, axis,
                      named ? named : kind_by_place(study, input, IM_AXIS_POSITION(axis), images),
                      NULL);
    }
}

/* In a model that also has an encoder, the decoder's inputs say so or the encoder's do. */
static bool feeds_decoder(const im_study *study, size_t input, bool labelled)
{
    const char *name = study->ports[input].name;
    return labelled ? im_name_suggests(name, "decoder") : !im_name_suggests(name, "encoder cross");
}

static void mark_step(im_study *study, size_t input)
{
    im_role role = study->clues[input].role;
    size_t rank = study->ports[input].shape.rank;
    bool ids = (role == IM_ROLE_INDEX && rank == 2) || (role == IM_ROLE_POSITION && rank >= 1);
    bool embeddings = role == IM_ROLE_NONE && rank == 3 && !study->step.divisor;
    size_t position = ids ? rank - 1 : 1;
    im_axis *axis = &study->axes[IM_AXIS_ID(input, position)];
    if (!ids && !embeddings) {
        return;
    }
    if (axis->kind == IM_AXIS_TOKENS || axis->kind == IM_AXIS_OTHER) {
        axis->kind = IM_AXIS_STEP;
    }
    if (!study->step.divisor && (axis->kind == IM_AXIS_STEP || axis->kind == IM_AXIS_UNKNOWN)) {
        study->step = im_study_size(study, input, position);
    }
}

/* A mask over another input's length, such as an encoder's, does not span the cache. */
static bool masks_another(const im_study *study, im_axis_id id)
{
    const im_axis *axis = &study->axes[id];
    for (size_t i = 0; i < axis->link_count; i++) {
        const im_link *link = &study->links[axis->links[i]];
        im_axis_id other = im_size_axis(link->left.a == id ? link->right : link->left);
        if (other && link->kind == IM_LINK_GRAPH && study->axes[other].kind > IM_AXIS_PAST
            && IM_AXIS_INPUT(other) != IM_AXIS_INPUT(id)
            && !is_about_tokens(study->clues[IM_AXIS_INPUT(other)].role)) {
            return true;
        }
    }
    return false;
}

static void mark_context(im_study *study, size_t input)
{
    im_role role = study->clues[input].role;
    size_t rank = study->ports[input].shape.rank;
    im_axis_id last = IM_AXIS_ID(input, rank - 1);
    if (rank < 2 || !im_study_is_free(study, last) || masks_another(study, last)
        || (role != IM_ROLE_MASK && role != IM_ROLE_GATE && role != IM_ROLE_BIAS)) {
        return;
    }
    study->axes[last].kind = IM_AXIS_CONTEXT;
    im_study_link(study, (im_link){IM_LINK_CONTEXT, im_size_of_axis(last),
                                   im_size_plus(im_size_of_axis(study->past), study->step), NULL});
    if (rank > 2 && study->axes[last - 1].kind > IM_AXIS_PAST) {
        study->axes[last - 1].kind = IM_AXIS_STEP;
    }
}

static void study_decoder(im_study *study)
{
    bool labelled = false;
    for (im_axis_id axis = (im_axis_id)(study->count * IM_MAX_RANK); axis > 0; axis--) {
        study->past = study->axes[axis].kind == IM_AXIS_PAST ? axis : study->past;
    }
    for (size_t i = 0; i < study->count; i++) {
        labelled = labelled
                || (study->clues[i].role == IM_ROLE_INDEX
                    && im_name_suggests(study->ports[i].name, "decoder"));
    }
    for (size_t i = 0; study->past && i < study->count; i++) {
        if (feeds_decoder(study, i, labelled)) {
            mark_step(study, i);
        }
    }
    for (size_t i = 0; study->past && i < study->count; i++) {
        if (feeds_decoder(study, i, labelled)) {
            mark_context(study, i);
        }
    }
}

/* Positions count on from the cache, and must stay inside their table. */
static void limit_positions(im_study *study)
{
    for (size_t i = 0; i < study->count; i++) {
        const im_clue *clue = &study->clues[i];
        size_t rank = study->ports[i].shape.rank;
        if (clue->role == IM_ROLE_POSITION && rank && im_size_is_number(clue->extent)) {
            im_size count = im_study_size(study, i, rank - 1);
            count = study->past ? im_size_plus(im_size_of_axis(study->past), count) : count;
            im_study_link(study, (im_link){IM_LINK_LIMIT, count,
                                           im_size_minus(clue->extent, im_size_of(clue->offset)),
                                           clue->node});
        }
    }
}

void im_study_make(im_study *study, im_port *ports, size_t count, const im_onnx_graph *graph)
{
    *study = (im_study){.graph = graph,
                        .ports = ports,
                        .count = count,
                        .clues = im_alloc(count, sizeof *study->clues),
                        .axes = im_alloc(count * IM_MAX_RANK + 1, sizeof *study->axes)};
    mark_named_batches(study);
    if (graph) {
        im_study_follow_sizes(study);
        im_study_trace_roles(study);
    }
    im_study_read_names(study);
    for (size_t i = 0; i < count; i++) {
        mark_ids(study, i);
        study->streams = study->streams || study->clues[i].role == IM_ROLE_STATE;
    }
    mark_sound_masks(study);
    mark_the_rest(study);
    study_decoder(study);
    limit_positions(study);
    im_study_link_symbols(study);
}

void im_study_free(im_study *study)
{
    for (size_t i = 0; study->facts && i < study->graph->value_count; i++) {
        free(study->facts[i].dims);
        free(study->facts[i].items);
    }
    for (size_t i = 0; study->axes && i <= study->count * IM_MAX_RANK; i++) {
        free(study->axes[i].links);
    }
    free(study->facts);
    free(study->axes);
    free(study->links);
    free(study->clues);
    free(study->ports);
    *study = (im_study){0};
}
