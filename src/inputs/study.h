/* What a model's graph, and failing that its names, say about its inputs. No size is chosen yet. */
#pragma once

#include "format/tensor/signature.h"
#include "inputs/hints.h"
#include "inputs/size.h"

/* In the order in which they are given sizes. */
typedef enum {
    IM_AXIS_UNKNOWN,
    IM_AXIS_BATCH,
    IM_AXIS_STEP, /* the new tokens of a decoder that has a cache */
    IM_AXIS_PAST,
    IM_AXIS_TOKENS,
    IM_AXIS_SAMPLES,
    IM_AXIS_PIXELS,
    IM_AXIS_GRID, /* a side of a feature map or a volume */
    IM_AXIS_FRAMES,
    IM_AXIS_CHANNELS,
    IM_AXIS_CONTEXT, /* past and new tokens together */
    IM_AXIS_OTHER,
    IM_AXIS_KIND_COUNT,
} im_axis_kind;

/* A size that something in the model asks for; 0 if nothing does. */
typedef struct {
    int64_t size;
    const char *phrase;
    const char *evidence; /* an operator or a key of the metadata, or NULL */
} im_size_demand;

typedef struct {
    im_axis_kind kind;
    const char *evidence;     /* an operator; NULL when the kind comes from a name or a position */
    im_size windows;          /* how many times the first strided window fits */
    int64_t covered;          /* the least size in which every window fits once */
    im_size_demand preferred; /* in place of its kind's size */
    im_size_demand least;     /* below which a constant index or slice falls outside it */
    im_size_demand used;      /* how much of it those take */
    im_size_demand multiple;
    bool broadcast; /* the graph only stretches it to another's size, whatever its name says */
    size_t *links;  /* places in the study's `links` */
    size_t link_count;
} im_axis;

typedef enum {
    IM_LINK_SYMBOL,  /* equal, as they have one name */
    IM_LINK_CONTEXT, /* equal, as a mask spans the cache and the new tokens */
    IM_LINK_GRAPH,   /* equal, or `evidence` fails */
    IM_LINK_LIMIT,   /* `left` is at most `right` */
} im_link_kind;

typedef struct {
    im_link_kind kind;
    im_size left;
    im_size right;
    const char *evidence; /* an operator */
} im_link;

/* In rising order of strength: of an input's uses, the strongest decides. */
typedef enum {
    IM_ROLE_NONE,
    IM_ROLE_STATE,
    IM_ROLE_STYLE, /* sets the gain of normalised activations */
    IM_ROLE_CACHE,
    IM_ROLE_BIAS,   /* added to attention scores */
    IM_ROLE_FACTOR, /* one number that scales others */
    IM_ROLE_DOMAIN, /* of a function that is finite only from `low` to `high` */
    IM_ROLE_TEXT,
    IM_ROLE_MASK,
    IM_ROLE_CONSTANT, /* `low`, for the reason in `phrase` */
    IM_ROLE_GATE,     /* a mask that lets everything through when it is `low` */
    IM_ROLE_SWITCH,
    IM_ROLE_EXTENT, /* some size that the model builds a tensor from */
    IM_ROLE_OPERAND,
    IM_ROLE_CATEGORY,
    IM_ROLE_INDEX, /* this and those after it have an extent */
    IM_ROLE_LENGTH,
    IM_ROLE_POSITION,
} im_role;

typedef struct {
    im_role role;
    const char *phrase; /* what the input is, as in "the indices" */
    const void *node;   /* the use, in the graph's own terms */
    size_t position;
    double low;
    double high;
    im_size extent; /* what indices must stay below, or lengths should equal */
    double scale;   /* the node gets scale * input + offset; 0 when it is not so simple */
    double offset;
    const char *evidence; /* the node's operator; NULL when only a name suggests the role */
    const json_t *categories;
    bool sizes_picture;
    bool returned;        /* the model hands its next value back */
    im_bytes returned_as; /* the output's name, where the graph shows it */
    int64_t end;          /* of a part: the first place past it */
} im_clue;

/* The stretches of an input's axis that differ in their roles, such as a table's columns. */
typedef struct {
    size_t axis;
    im_clue *clues;
    size_t count; /* 0 if the input's own clue holds throughout */
} im_parts;

struct im_study {
    im_hints hints;
    void *notes;
    json_t *kept;   /* what clues point to */
    im_port *ports; /* shallow copies, each of which has a shape */
    size_t count;
    im_clue *clues;  /* one for each input */
    im_parts *parts; /* the same */
    im_axis *axes;   /* by im_axis_id */
    im_link *links;
    size_t link_count;
    im_size step; /* a decoder's new tokens, or unknown */
    im_axis_id past;
    bool streams; /* it takes the state that an earlier call gave */
};

/* One that knows nothing yet. Takes the ports over. */
im_study im_study_begin(im_port *ports, size_t count, im_hints hints);
void im_study_free(im_study *study);

bool im_kind_is_decoder(im_axis_kind kind);
bool im_role_is_about_tokens(im_role role);

bool im_study_is_free(const im_study *study, im_axis_id axis);
im_size im_study_size(const im_study *study, size_t input, size_t position);
/* NULL for an axis with no name, or one such as "?" that means none. */
const char *im_study_symbol(const im_study *study, im_axis_id axis);
void im_study_add_axis_name(im_buffer *out, const im_study *study, im_axis_id axis);
/* The first word on an axis stands. */
void im_study_mark(im_study *study, im_axis_id axis, im_axis_kind kind, const char *evidence);
void im_study_link(im_study *study, im_link link);
/* For a limit, by how much its first axis is too large; otherwise, or if it holds, 0. */
int64_t im_link_excess(const im_link *link, const im_shape *shapes);
