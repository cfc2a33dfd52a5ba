#include "inputs/values.h"

#include "base/str.h"

#include <math.h>

enum {
    SENTENCE_WORDS = 16,
    PLAIN_EXTENT = 16,
    PICTURE_SIDE = 224,
};

/* Waveforms lie within -1 to 1, and speech well within. */
static const double QUIET = 0.05;
/* Large enough to differ from zeros, and small enough to leave a gain near its bias. */
static const double GENTLE = 0.1;

static bool has_axis(const im_study *study, size_t input, im_axis_kind kind, size_t *position)
{
    for (*position = 0; *position < study->ports[input].shape.rank; ++*position) {
        if (study->axes[IM_AXIS_ID(input, *position)].kind == kind) {
            return true;
        }
    }
    return false;
}

static im_fill plain_fill(const im_study *study, size_t input)
{
    im_dtype dtype = study->ports[input].dtype;
    size_t position = 0;
    double least = 0;
    double greatest = 0;
    im_dtype_range(dtype, &least, &greatest);
    if (dtype == IM_STRING) {
        return (im_fill){.kind = IM_FILL_WORDS, .count = 1};
    }
    if (im_dtype_is_float(dtype) && least > 0) {
        return im_fill_between(IM_FILL_REAL, 0.5, 2);
    }
    if (im_dtype_is_float(dtype)) {
        return (im_fill){.kind = IM_FILL_NORMAL,
                         .high = has_axis(study, input, IM_AXIS_SAMPLES, &position) ? QUIET : 1};
    }
    /* Narrow integers are pixels or quantised values. Wide ones may count or divide. */
    return im_dtype_bits(dtype) <= 8 ? im_fill_between(IM_FILL_WHOLE, least, greatest)
                                     : im_fill_between(IM_FILL_WHOLE, 1, 9);
}

/* The size of the input's axis of time: a free one that is not the batch, or else the longest. */
static int64_t time_of(const im_study *study, const im_shape *shapes, size_t input)
{
    const im_shape *shape = &shapes[input];
    int64_t longest = 0;
    for (size_t i = 0; i < shape->rank; i++) {
        im_axis_kind kind = study->axes[IM_AXIS_ID(input, i)].kind;
        if (kind > IM_AXIS_BATCH) {
            return shape->dims[i];
        }
        longest = i > 0 ? IM_MAX(longest, shape->dims[i]) : 0;
    }
    return longest;
}

/* Lengths go with the input that their name starts with, or else the nearest before them. */
static double length_for(const im_study *study, const im_shape *shapes, size_t input,
                         const im_clue *clue)
{
    int64_t length = 0;
    if (clue->extent.a && im_size_evaluate(im_size_of_axis(clue->extent.a), shapes, &length)) {
        return (double)length;
    }
    if (clue->scale == 1 && clue->offset == 0 && im_size_evaluate(clue->extent, shapes, &length)) {
        return (double)length;
    }
    for (size_t i = 0; i < study->count; i++) {
        int64_t time = time_of(study, shapes, i);
        if (i != input && time && im_str_starts(study->ports[input].name, study->ports[i].name)) {
            return (double)time;
        }
        length = i != input && time > 1 && (i < input || !length) ? time : length;
    }
    return length ? (double)length : PLAIN_EXTENT;
}

/* As large as the model's images or sequences, if it has any. */
static double extent_for(const im_study *study, const im_shape *shapes, const im_clue *clue)
{
    for (size_t i = 0; i < study->count; i++) {
        if (shapes[i].rank == 4 && (shapes[i].dims[1] == 3 || shapes[i].dims[3] == 3)) {
            return (double)shapes[i].dims[2];
        }
    }
    if (clue->sizes_picture) {
        return PICTURE_SIDE;
    }
    for (size_t i = 0, position = 0; i < study->count; i++) {
        if (has_axis(study, i, IM_AXIS_TOKENS, &position)) {
            return (double)shapes[i].dims[position];
        }
    }
    return PLAIN_EXTENT;
}

static double past_of(const im_study *study, const im_shape *shapes)
{
    int64_t past = 0;
    return study->past && im_size_evaluate(im_size_of_axis(study->past), shapes, &past)
             ? (double)past
             : 0;
}

/* The inputs that reach the node as 0 to the extent less 1. Of an unknown extent, only 0 is safe.
 */
static im_fill index_fill(const im_study *study, const im_shape *shapes, size_t input,
                          const im_clue *clue)
{
    double scale = clue->scale > 0 ? clue->scale : 1;
    int64_t extent = clue->role == IM_ROLE_POSITION ? IM_SIZE_HUGE : 1;
    double least = 0;
    double greatest = 0;
    im_size_evaluate(clue->extent, shapes, &extent);
    im_dtype_range(study->ports[input].dtype, &least, &greatest);
    double low = fmax(ceil(-clue->offset / scale), 0) + 0.0;
    double high = fmax(fmin(floor(((double)extent - 1 - clue->offset) / scale), greatest), low);
    if (clue->role == IM_ROLE_INDEX) {
        return im_fill_between(IM_FILL_WHOLE, low, high);
    }
    low = fmin(low + past_of(study, shapes), high);
    bool single = shapes[input].rank == 0 || shapes[input].dims[shapes[input].rank - 1] == 1;
    return single ? im_fill_constant(low) : im_fill_between(IM_FILL_COUNTING, low, high);
}

static im_fill domain_fill(const im_clue *clue, im_dtype dtype)
{
    double least = 0;
    double greatest = 0;
    im_dtype_range(dtype, &least, &greatest);
    return im_dtype_is_float(dtype) ? im_fill_between(IM_FILL_REAL, clue->low, clue->high)
                                    : im_fill_between(IM_FILL_WHOLE, fmax(ceil(clue->low), least),
                                                      fmin(floor(clue->high), greatest));
}

static im_fill role_fill(const im_study *study, const im_shape *shapes, size_t input,
                         const im_clue *clue)
{
    im_fill fill = plain_fill(study, input);
    switch (clue->role) {
    case IM_ROLE_NONE:
    case IM_ROLE_CACHE: return fill;
    case IM_ROLE_STYLE: return (im_fill){.kind = IM_FILL_NORMAL, .high = GENTLE};
    case IM_ROLE_TEXT: return (im_fill){.kind = IM_FILL_WORDS, .count = SENTENCE_WORDS};
    case IM_ROLE_DOMAIN: return domain_fill(clue, study->ports[input].dtype);
    case IM_ROLE_SWITCH:
        return im_fill_constant((!study->past || past_of(study, shapes) > 0)
                                == (clue->scale >= 0 || !study->past));
    case IM_ROLE_EXTENT: return im_fill_constant(extent_for(study, shapes, clue));
    case IM_ROLE_OPERAND:
        return study->hints.fill_operand(study, shapes, input, extent_for(study, shapes, clue));
    case IM_ROLE_CATEGORY:
        return study->ports[input].kind == IM_VALUE_MAP
                 ? fill
                 : (im_fill){.kind = IM_FILL_CHOICE, .choices = clue->categories};
    case IM_ROLE_LENGTH: return im_fill_constant(length_for(study, shapes, input, clue));
    case IM_ROLE_INDEX:
    case IM_ROLE_POSITION: return index_fill(study, shapes, input, clue);
    default: return im_fill_constant(clue->low);
    }
}

/* The parts' fills are put in `room`. */
static im_fill input_fill(const im_inputs *inputs, const im_shape *shapes, size_t input,
                          im_fill *room)
{
    const im_study *study = &inputs->study;
    const im_parts *parts = &study->parts[input];
    const im_change *change = im_guess_value(&inputs->guess, input, study->ports[input].dtype);
    if (inputs->given.wishes[input].has_fill) {
        return inputs->given.wishes[input].fill;
    }
    if (change) {
        return change->kind == IM_CHANGE_COUNTING
                 ? im_fill_between(IM_FILL_COUNTING, (double)change->number, (double)IM_SIZE_HUGE)
                 : im_fill_constant((double)change->number);
    }
    for (size_t i = 0; i < parts->count; i++) {
        room[i] = role_fill(study, shapes, input, &parts->clues[i]);
        room[i].end = parts->clues[i].end;
    }
    return parts->count
             ? (im_fill){IM_FILL_PARTS, .count = parts->count, .parts = room, .axis = parts->axis}
             : role_fill(study, shapes, input, &study->clues[input]);
}

void im_values_choose(const im_inputs *inputs, im_layout *layout)
{
    const im_study *study = &inputs->study;
    size_t count = study->count;
    for (size_t i = 0; i < study->count; i++) {
        count += study->parts[i].count;
    }
    layout->fills = im_alloc(count, sizeof *layout->fills);
    im_fill *room = layout->fills + study->count;
    for (size_t i = 0; i < study->count; room += study->parts[i++].count) {
        if (!im_given_data(&inputs->given, layout->set, i)) {
            layout->fills[i] = input_fill(inputs, layout->shapes, i, room);
        }
    }
}
