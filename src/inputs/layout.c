#include "inputs/layout.h"

#include "inputs/values.h"

#include <inttypes.h>

enum {
    CHUNK_SAMPLES = 512,
    MAX_MOVES = 8, /* times that a size is moved to fit the graph */
};

static const int64_t usual_sizes[IM_AXIS_KIND_COUNT] = {
    [IM_AXIS_BATCH] = 1,     [IM_AXIS_STEP] = 1,        [IM_AXIS_PAST] = 128,
    [IM_AXIS_TOKENS] = 128,  [IM_AXIS_SAMPLES] = 16000, [IM_AXIS_PIXELS] = 224,
    [IM_AXIS_GRID] = 64,     [IM_AXIS_FRAMES] = 100,    [IM_AXIS_CHANNELS] = 3,
    [IM_AXIS_CONTEXT] = 128, [IM_AXIS_OTHER] = 128,
};

typedef struct {
    const im_inputs *inputs;
    const im_study *study;
    im_layout *layout;
    im_axis_id *settled; /* in order; the links of those from `followed` on are yet to be tried */
    size_t settled_count;
    size_t followed;
    int64_t users_sizes[IM_AXIS_KIND_COUNT]; /* the first size that the user gave each kind */
} solver;

static int64_t *size_of(const solver *s, im_axis_id axis)
{
    return &s->layout->shapes[IM_AXIS_INPUT(axis)].dims[IM_AXIS_POSITION(axis)];
}

static bool is_open(const solver *s, im_axis_id axis)
{
    return im_study_is_free(s->study, axis) && *size_of(s, axis) < 0;
}

static void settle(solver *s, im_axis_id axis, int64_t size, im_sizing sizing)
{
    int64_t *first = &s->users_sizes[s->study->axes[axis].kind];
    *size_of(s, axis) = size;
    s->layout->sizings[axis] = sizing;
    s->settled[s->settled_count++] = axis;
    *first = sizing.by == IM_SIZED_BY_USER && *first == 0 ? size : *first;
}

/* The branch of a decoder that runs without its cache ties the mask to the new tokens alone. */
static bool is_trusted(const solver *s, const im_link *link)
{
    const im_axis *axes = s->study->axes;
    bool spans =
        axes[link->left.a].kind == IM_AXIS_CONTEXT || axes[link->right.a].kind == IM_AXIS_CONTEXT;
    return link->kind < IM_LINK_GRAPH
        || (!im_guess_find(&s->inputs->guess, IM_CHANGE_UNLINK, 0)
            && !(spans && s->study->step.divisor));
}

/* However the graph was misread, no length is brought down to the size of the batch. */
static bool joins_batch_to_length(const solver *s, const im_link *link)
{
    im_axis_kind kinds[] = {s->study->axes[link->left.a].kind, s->study->axes[link->right.a].kind};
    im_axis_kind other = IM_MAX(kinds[0], kinds[1]);
    return link->kind == IM_LINK_GRAPH && IM_MIN(kinds[0], kinds[1]) == IM_AXIS_BATCH
        && other > IM_AXIS_BATCH && other < IM_AXIS_OTHER;
}

static void try_link(solver *s, const im_link *link)
{
    const im_size sides[] = {link->left, link->right};
    if (link->kind == IM_LINK_LIMIT || !is_trusted(s, link) || joins_batch_to_length(s, link)) {
        return;
    }
    for (size_t i = 0; i < 2; i++) {
        im_axis_id axis = 0;
        int64_t size = 0;
        if (im_size_evaluate(sides[i], s->layout->shapes, &size)
            && im_size_solve(sides[1 - i], s->layout->shapes, size, &axis, &size)
            && (size > 0 || link->kind != IM_LINK_GRAPH
                || s->study->axes[axis].kind == IM_AXIS_PAST)) {
            settle(s, axis, size, (im_sizing){IM_SIZED_BY_LINK, link, NULL});
        }
    }
}

/* Names are followed before the graph, so that a symbol keeps one value. */
static void follow_links(solver *s)
{
    for (size_t named = s->followed; s->followed < s->settled_count;) {
        bool names = named < s->settled_count;
        const im_axis *axis = &s->study->axes[s->settled[names ? named++ : s->followed++]];
        for (size_t i = 0; i < axis->link_count; i++) {
            const im_link *link = &s->study->links[axis->links[i]];
            if ((link->kind < IM_LINK_GRAPH) == names) {
                try_link(s, link);
            }
        }
    }
}

static const im_shape *shape_of_data(const im_data *data)
{
    const im_tensor *value = data ? &data->tensor : NULL;
    return !value                         ? NULL
         : value->kind == IM_VALUE_TENSOR ? &value->shape
         : value->item_count              ? &value->items->shape
                                          : NULL;
}

static bool pin_input(solver *s, size_t input, im_error *err)
{
    const im_given *given = &s->inputs->given;
    const im_wish *wish = &given->wishes[input];
    const im_data *data = im_given_data(given, s->layout->set, input);
    const im_shape *shape = data ? shape_of_data(data) : wish->has_shape ? &wish->shape : NULL;
    const im_port *port = &s->study->ports[input];
    for (size_t i = 0; i < port->shape.rank; i++) {
        im_axis_id axis = IM_AXIS_ID(input, i);
        int64_t batch = s->study->axes[axis].kind == IM_AXIS_BATCH ? given->request->batch_size : 0;
        int64_t asked =
            port->symbols[i] ? im_json_int(given->request->dims, port->symbols[i], -1) : -1;
        int64_t held = shape && i < shape->rank ? shape->dims[i] : -1;
        if (batch && asked >= 0 && asked != batch) {
            return im_fail(err, "--batch-size and --dim %s differ; give one", port->symbols[i]);
        }
        asked = batch ? batch : asked;
        if (data && asked >= 0 && held >= 0 && asked != held) {
            return im_fail(err,
                           "%s has %" PRId64 " on axis %zu of \"%s\", but %s asks for %" PRId64
                           "; leave one out",
                           data->source, held, i, port->name, batch ? "--batch-size" : "--dim",
                           asked);
        }
        if (wish->fill.count > 1 && port->shape.rank == 1 && held < 0) {
            held = (int64_t)wish->fill.count;
        }
        if (is_open(s, axis) && (asked >= 0 || held >= 0)) {
            settle(s, axis, asked >= 0 ? asked : held, (im_sizing){.by = IM_SIZED_BY_USER});
        }
    }
    return true;
}

/* A stream's chunk is the shortest of about 32 ms that its first window covers with none over. */
static int64_t chunk_size(const im_axis *axis)
{
    im_size windows = axis->windows;
    bool simple = windows.divisor > 1 && windows.scale == 1 && !windows.b;
    int64_t over = simple ? (CHUNK_SAMPLES + windows.offset) % windows.divisor : 0;
    return CHUNK_SAMPLES + (over > 0 ? windows.divisor - over : 0);
}

/* Several long axes in one input would multiply into a size that nobody uses. */
static int64_t crowded_size(const im_study *study, im_axis_id id)
{
    size_t input = IM_AXIS_INPUT(id);
    im_axis_kind kind = study->axes[id].kind;
    size_t alike = 0;
    im_axis_id last = id;
    for (im_axis_id axis = IM_AXIS_ID(input, 0); axis < IM_AXIS_ID(input + 1, 0); axis++) {
        alike += study->axes[axis].kind == kind;
        last = study->axes[axis].kind == kind ? axis : last;
    }
    if (kind == IM_AXIS_TOKENS && study->clues[input].role == IM_ROLE_INDEX && id != last) {
        return 1;
    }
    return kind != IM_AXIS_OTHER || alike <= 2 ? usual_sizes[kind] : alike <= 4 ? 16 : 4;
}

static bool is_swept(const solver *s, im_axis_id axis)
{
    const char *symbol = im_study_symbol(s->study, axis);
    return symbol && json_array_size(json_object_get(s->inputs->given.request->swept, symbol)) > 1;
}

/* A decoder makes one token after a long past, or reads a long prompt after none. A curve over the
 * past is of one kind of work, and so of one token throughout. */
static int64_t usual_size(const solver *s, im_axis_id id)
{
    const im_study *study = s->study;
    const im_axis *axis = &study->axes[id];
    int64_t step = 1;
    if (s->users_sizes[axis->kind] && axis->kind != IM_AXIS_OTHER
        && (axis->kind == IM_AXIS_BATCH || !im_study_symbol(study, id))) {
        return s->users_sizes[axis->kind];
    }
    if (axis->kind == IM_AXIS_STEP && study->past && *size_of(s, study->past) == 0
        && !is_swept(s, study->past)) {
        return usual_sizes[IM_AXIS_TOKENS];
    }
    if (axis->kind == IM_AXIS_PAST && study->step.a
        && im_size_evaluate(study->step, s->layout->shapes, &step) && step > 1) {
        return 0;
    }
    return axis->kind == IM_AXIS_SAMPLES && study->streams ? chunk_size(axis)
                                                           : crowded_size(study, id);
}

/* A table or buffer that one of the axes settled since `start` runs past. */
static const im_link *broken_limit(const solver *s, size_t start, int64_t *excess)
{
    for (size_t i = start; i < s->settled_count; i++) {
        const im_axis *axis = &s->study->axes[s->settled[i]];
        for (size_t k = 0; k < axis->link_count; k++) {
            const im_link *link = &s->study->links[axis->links[k]];
            *excess = is_trusted(s, link) ? im_link_excess(link, s->layout->shapes) : 0;
            if (*excess > 0) {
                return link;
            }
        }
    }
    return NULL;
}

/* Of the axes settled since `start`, the one that is furthest short of what the graph takes from
 * it. A slice that only caps a batch or a text asks for nothing, and a decoder's may be empty. */
static const im_size_demand *unmet_demand(const solver *s, size_t start, int64_t *shortfall)
{
    const im_size_demand *unmet = NULL;
    *shortfall = 0;
    for (size_t i = start; i < s->settled_count; i++) {
        const im_axis *axis = &s->study->axes[s->settled[i]];
        int64_t size = *size_of(s, s->settled[i]);
        int64_t step = IM_MAX(axis->multiple.size, 1);
        const im_size_demand *demands[] = {&axis->least, &axis->used, &axis->multiple};
        int64_t lacks[] = {axis->least.size - size,
                           axis->kind > IM_AXIS_TOKENS ? axis->used.size - size : 0,
                           (step - size % step) % step};
        for (size_t k = 0; !im_kind_is_decoder(axis->kind) && k < IM_COUNT(lacks); k++) {
            unmet = lacks[k] > *shortfall ? demands[k] : unmet;
            *shortfall = IM_MAX(*shortfall, lacks[k]);
        }
    }
    return unmet;
}

/* A last axis of no known kind holds features, and those past the last one used are idle. */
static const im_size_demand *preference(const im_study *study, im_axis_id id)
{
    const im_axis *axis = &study->axes[id];
    bool features = axis->kind == IM_AXIS_OTHER
                 && IM_AXIS_POSITION(id) + 1 == study->ports[IM_AXIS_INPUT(id)].shape.rank;
    return axis->preferred.size                                       ? &axis->preferred
         : features && axis->used.size >= IM_MAX(axis->least.size, 2) ? &axis->used
                                                                      : NULL;
}

/* Raises the size to meet the graph's demands, and then lowers it to fit the graph's limits. */
static void choose_size(solver *s, im_axis_id axis)
{
    const im_guess *guess = &s->inputs->guess;
    const im_change *change = im_guess_find(guess, IM_CHANGE_AXIS, axis);
    change = change ? change : im_guess_find(guess, IM_CHANGE_KIND, s->study->axes[axis].kind);
    im_sizing sizing = {change ? IM_SIZED_BY_SEARCH : IM_SIZED_BY_KIND, NULL,
                        preference(s->study, axis)};
    int64_t size = change        ? change->number
                 : sizing.demand ? sizing.demand->size
                                 : usual_size(s, axis);
    size_t start = s->settled_count;
    for (int64_t step = 0, moves = 0;; moves++) {
        settle(s, axis, size, sizing);
        follow_links(s);
        if (change || moves == MAX_MOVES) {
            return;
        }
        sizing.demand = sizing.link ? NULL : unmet_demand(s, start, &step);
        sizing.link = sizing.demand ? NULL : broken_limit(s, start, &step);
        if (!sizing.demand && (!sizing.link || step >= size)) {
            return;
        }
        size += sizing.demand ? step : -step;
        for (s->followed = start; s->settled_count > start;) {
            *size_of(s, s->settled[--s->settled_count]) = -1;
        }
    }
}

/* What the graph vouches for goes before what a name or a position suggests. */
static void choose_sizes(solver *s, bool vouched_only)
{
    for (im_axis_kind kind = IM_AXIS_BATCH; kind < IM_AXIS_KIND_COUNT; kind++) {
        for (im_axis_id id = 1; id <= s->study->count * IM_MAX_RANK; id++) {
            const im_axis *axis = &s->study->axes[id];
            bool vouched = axis->evidence || kind <= IM_AXIS_PAST;
            if (axis->kind == kind && is_open(s, id) && (vouched || !vouched_only)) {
                choose_size(s, id);
            }
        }
    }
}

bool im_layout_make(const im_inputs *inputs, size_t set, im_layout *layout, im_error *err)
{
    const im_study *study = &inputs->study;
    solver s = {.inputs = inputs,
                .study = study,
                .layout = layout,
                .settled = im_alloc(study->count * IM_MAX_RANK, sizeof *s.settled)};
    *layout =
        (im_layout){im_alloc(study->count, sizeof *layout->shapes),
                    im_alloc(study->count * IM_MAX_RANK + 1, sizeof *layout->sizings), .set = set};
    bool ok = true;
    for (size_t i = 0; ok && i < study->count; i++) {
        layout->shapes[i] = study->ports[i].shape;
        ok = pin_input(&s, i, err);
    }
    for (size_t i = 0; ok && i <= study->link_count; i++) {
        follow_links(&s);
        if (i < study->link_count) {
            try_link(&s, &study->links[i]);
        }
    }
    if (ok) {
        choose_sizes(&s, true);
        choose_sizes(&s, false);
        im_values_choose(inputs, layout);
    }
    free(s.settled);
    return ok;
}

void im_layout_free(im_layout *layout)
{
    free(layout->shapes);
    free(layout->sizings);
    free(layout->fills);
    *layout = (im_layout){0};
}
