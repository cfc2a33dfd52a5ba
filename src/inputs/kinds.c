#include "inputs/kinds.h"

#include "inputs/names.h"

#include <string.h>

static bool has_kind(const im_study *study, im_axis_kind kind)
{
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        if (study->axes[axis].kind == kind) {
            return true;
        }
    }
    return false;
}

void im_kinds_mark_batches(im_study *study)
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
            axis->evidence = clue->evidence;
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
    return (rank == 3 || rank == 4) && !im_role_is_about_tokens(study->clues[input].role)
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
    if (rank == 1 && im_role_is_about_tokens(role)) {
        return role == IM_ROLE_INDEX && study->count > 1 ? IM_AXIS_BATCH : IM_AXIS_TOKENS;
    }
    if (rank == 1 && role == IM_ROLE_NONE && im_dtype_is_float(port->dtype) && study->count == 1) {
        return im_name_suggests(port->name, "audio wav pcm") ? IM_AXIS_SAMPLES : IM_AXIS_OTHER;
    }
    if (position == 0 || (role == IM_ROLE_STATE && is_only_free_axis(&port->shape, position))
        || (role == IM_ROLE_CACHE && rank == 5 && position == 1)) {
        return IM_AXIS_BATCH;
    }
    if (im_role_is_about_tokens(role)) {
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
        if (im_role_is_about_tokens(study->clues[i].role) && study->ports[i].shape.rank == 2) {
            im_study_mark(study, IM_AXIS_ID(i, 1), kind, NULL);
        }
    }
}

static void mark_by_name_or_place(im_study *study)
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

static void mark_map(im_study *study, size_t input)
{
    const im_clue *clue = &study->clues[input];
    if (study->ports[input].kind == IM_VALUE_MAP) {
        im_study_mark(study, IM_AXIS_ID(input, 0), IM_AXIS_OTHER, NULL);
        study->axes[IM_AXIS_ID(input, 0)].preferred = (im_size_demand){
            (int64_t)json_array_size(clue->categories), "known keys", clue->evidence};
    }
}

/* A model that hands its state back is called step by step. */
static void mark_one_step(im_study *study, size_t input)
{
    const im_clue *clue = &study->clues[input];
    size_t rank = study->ports[input].shape.rank;
    for (size_t i = 0; clue->role != IM_ROLE_STATE && clue->role != IM_ROLE_CACHE && i < rank;
         i++) {
        im_axis *axis = &study->axes[IM_AXIS_ID(input, i)];
        if (!axis->preferred.size
            && (axis->kind == IM_AXIS_FRAMES || axis->kind == IM_AXIS_TOKENS
                || (axis->kind == IM_AXIS_OTHER && rank == 3 && i == 1))
            && !im_name_suggests(study->ports[input].name, "encoder cross")) {
            axis->preferred = (im_size_demand){IM_MAX(axis->covered, 1),
                                               "one step, since the model returns its state", NULL};
        }
    }
}

void im_kinds_mark_rest(im_study *study)
{
    bool steps = false;
    for (size_t i = 0; i < study->count; i++) {
        mark_ids(study, i);
        mark_map(study, i);
        steps = steps || study->clues[i].returned;
        study->streams = study->streams || steps || study->clues[i].role == IM_ROLE_STATE;
    }
    mark_sound_masks(study);
    mark_by_name_or_place(study);
    /* A decoder's step and a chunk of sound have their own sizes. */
    steps = steps && !has_kind(study, IM_AXIS_PAST) && !has_kind(study, IM_AXIS_SAMPLES);
    for (size_t i = 0; steps && i < study->count; i++) {
        mark_one_step(study, i);
    }
}
